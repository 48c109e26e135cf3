"""A run: the coordinator, its worker processes and the one commit."""
