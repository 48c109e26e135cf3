"""ScraperManager and its parts: the one entry point for Python programs and the command line."""
