"""What lies behind `ScraperManager.templates`: storing, renaming and syncing."""
