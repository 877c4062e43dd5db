"""What a person looking over the whole store needs, beyond what assistants do."""
