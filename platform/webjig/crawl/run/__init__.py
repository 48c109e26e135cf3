"""A run's lifecycle: choosing its templates and seeds, preparing, running and finalizing it."""
