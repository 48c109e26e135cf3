"""`replay`: running today's templates over archived pages."""
