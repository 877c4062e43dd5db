"""Which project a folder, a remote or a name means."""
