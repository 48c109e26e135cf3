"""A small shop on loopback, for `webjig demo`, the example templates and the manual."""
