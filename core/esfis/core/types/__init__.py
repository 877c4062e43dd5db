"""What the operations take and return, with its text and JSON. Nothing here uses the store."""
