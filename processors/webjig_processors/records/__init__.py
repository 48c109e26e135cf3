"""Record processors, which run after a template."""
