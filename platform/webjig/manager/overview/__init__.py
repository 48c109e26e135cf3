"""What a person wants to see at a glance: each site, how each run went, and the latest changes."""
