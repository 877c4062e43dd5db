"""bin/ in the home: what assistants start, and the unpacked copies of the executable."""
