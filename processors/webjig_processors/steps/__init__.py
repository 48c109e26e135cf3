"""The steps of a script."""
