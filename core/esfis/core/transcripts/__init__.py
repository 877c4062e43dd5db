"""Reads conversations: plain text, agents' transcripts, and the exports of chat services."""
