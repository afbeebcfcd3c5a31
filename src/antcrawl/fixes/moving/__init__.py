"""`antcrawl mv`: lays a move over the files, mends what it changes, proves the result, and only then writes it."""
