"""The window. It is not part of the public API."""
