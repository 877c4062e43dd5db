"""What assistants are given: recalls, instructions and hooks, and the record of it."""
