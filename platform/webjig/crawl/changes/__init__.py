"""Telling what has really changed on a site: unchanged pages, bad days, gone records, and template edits."""
