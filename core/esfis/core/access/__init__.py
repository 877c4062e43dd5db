"""The gateway's keys, and what each of them allows."""
