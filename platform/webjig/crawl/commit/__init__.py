"""Storing what pages gave, in one transaction, and admitting their links to the frontier."""
