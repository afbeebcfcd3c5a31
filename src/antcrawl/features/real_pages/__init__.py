"""Reviews a check whenever no work is left: where its wikis are, and which waiting links to request."""
