"""`template repair`: new selectors for a site that has changed."""
