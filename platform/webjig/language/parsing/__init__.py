"""Reading dates, numbers, and the files that users write."""
