"""What esfis needs from the system: files, locks, the clock, the network and its home."""
