"""One module for each way to write out the pages of a store. All of them stream."""
