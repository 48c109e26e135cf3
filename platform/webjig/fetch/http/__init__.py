"""Fetching over plain HTTP."""
