"""Registers esfis with the assistants on this machine, in files that belong to the user."""
