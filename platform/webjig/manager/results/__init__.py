"""What lies behind `ScraperManager.records`: searching, exporting and purging."""
