"""What a parser leaves unsaid: the owners of form controls, JSON inside scripts, and xml:base."""
