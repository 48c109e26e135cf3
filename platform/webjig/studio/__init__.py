"""The web application of `webjig serve`: a JSON API over ScraperManager, and pages that use it."""
