"""From emitted values to typed records with an identity."""
