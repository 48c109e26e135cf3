"""Which page is fetched next, and when. Nothing here fetches."""
