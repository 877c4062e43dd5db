"""Markdown as people write it, taken apart into statements that stand alone."""
