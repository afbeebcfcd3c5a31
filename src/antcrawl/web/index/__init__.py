"""The index: a SQLite file derived from a store, from which the views read sorted and paged lists."""
