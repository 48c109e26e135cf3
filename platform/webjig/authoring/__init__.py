"""Help with writing templates."""
