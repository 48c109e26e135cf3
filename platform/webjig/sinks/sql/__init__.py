"""Saving records in typed SQL tables, for `export` and `consume`."""
