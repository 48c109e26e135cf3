"""The embedded search index: FTS5 on SQLite, tsvector on PostgreSQL."""
