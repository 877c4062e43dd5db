"""Memories as files: importing the notes that assistants keep, and exporting ours."""
