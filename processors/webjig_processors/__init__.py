"""The built-in steps, functions and record processors. They register as any plug-in does."""
