"""A template's keys, and compiling and checking it."""
