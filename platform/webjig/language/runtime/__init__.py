"""What a script works with while it runs on a page."""
