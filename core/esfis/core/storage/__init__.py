"""The database and the log, and what keeps them in step."""
