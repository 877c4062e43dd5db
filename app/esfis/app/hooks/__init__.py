"""Answers assistants' hooks. `assistants` installs them, and the core's `delivery` decides."""
