"""A worker process, which fetches pages and runs templates on them."""
