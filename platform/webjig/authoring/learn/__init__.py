"""Working out selectors from the values that they should give."""
