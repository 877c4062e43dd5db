"""The Observe tab: memories proposed from a conversation."""
