"""What the studio needs besides `ScraperManager`. It is not part of the public API."""
