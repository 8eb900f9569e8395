"""The scenarios `ratings` and `arms`, whose worlds are fitted to a table."""
