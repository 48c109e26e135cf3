"""The interfaces of steps, functions and record processors, and loading them."""
