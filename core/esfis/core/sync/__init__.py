"""Exchanges changes with a person's other computers, through a folder."""
