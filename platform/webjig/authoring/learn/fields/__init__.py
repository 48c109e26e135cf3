"""Learning one field: where a value is on a page, and which selector finds its like on others."""
