"""Plain functions of text: its words, its duplicates and the secrets in it."""
