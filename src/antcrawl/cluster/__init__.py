"""Who owns what when several engines share one MongoDB store. Workers talk only to the database."""
