"""Noticing that a site has changed under its template."""
