"""On SQLite, a full-text column for each of the first fields. All records are indexed again."""

from alembic import op

revision = "0010"
down_revision = "0009"


def _start_again(columns: list[str]) -> None:
    op.execute("DROP TABLE search_words")
    op.execute(f"CREATE VIRTUAL TABLE search_words USING fts5({', '.join(columns)}, tokenize='ascii')")
    op.execute("DELETE FROM outbox WHERE sink = 0")
    op.execute("INSERT INTO outbox (sink, record, stamp) SELECT 0, number, 0 FROM records")


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        _start_again(["words", *(f"field{number}" for number in range(1, 64))])
        # Merging segments less often makes writing cheaper, and searching hardly dearer.
        op.execute(
            "INSERT INTO search_words (search_words, rank) VALUES ('automerge', 12), ('crisismerge', 24)"
        )
        op.execute("CREATE VIRTUAL TABLE search_words_terms USING fts5vocab(search_words, row)")
        op.execute("DROP TABLE search_vocabulary")
        op.execute("CREATE VIEW search_vocabulary AS SELECT term AS word FROM search_words_terms")


def downgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW search_vocabulary")
        op.execute("CREATE TABLE search_vocabulary (word TEXT NOT NULL PRIMARY KEY) WITHOUT ROWID")
        op.execute("DROP TABLE search_words_terms")
        _start_again(["words"])
