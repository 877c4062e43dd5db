"""Manages bin/ in the home: the launcher, and the unpacked copies of the executable."""
