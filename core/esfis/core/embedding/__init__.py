"""Turning text into vectors: the model, from its download to its output."""
