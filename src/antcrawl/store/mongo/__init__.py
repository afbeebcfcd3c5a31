"""The store in a MongoDB database. Importing anything here needs the `cluster` extra."""
