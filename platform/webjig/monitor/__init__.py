"""Watching sites over time."""
