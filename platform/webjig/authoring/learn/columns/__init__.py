"""Proposing fields with no example: aligning like items into columns, and naming and typing each."""
