"""Templates: their schema, compiler and expressions, and the interfaces of plug-ins."""
