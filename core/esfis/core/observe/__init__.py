"""Observe: a language model reads a conversation, and proposes the memories in it."""
