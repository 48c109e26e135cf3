"""Answering a search from the embedded index."""

import logging
from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import func, select

from webjig.sinks.index.conditions import PostgresSqlWriter, SqlWriter
from webjig.sinks.index.hits import HitSet
from webjig.sinks.index.writer import IndexWriter, field_numbers
from webjig.sinks.search.keys import AFTER_ALL
from webjig.sinks.search.plan import Found, KeyRange, SearchPlan
from webjig.sinks.words import LONGEST_WORD
from webjig.store.database import Database
from webjig.store.results import outbox
from webjig.store.results.reading import records_by_number
from webjig.store.results.record_sets import RecordSet
from webjig.store.schema.sink_tables import INDEX_SINK, search_fields, search_keys, search_vocabulary

_LONG_BACKLOG = 20_000


class EmbeddedIndex:
    def __init__(self, database: Database, record_sets: Sequence[RecordSet] = ()) -> None:
        self._database = database
        with database.read() as connection:
            if (waiting := outbox.backlog(connection, INDEX_SINK)) > _LONG_BACKLOG:
                logging.getLogger("webjig").info("indexing %s records first", f"{waiting:,}")
        for _ in IndexWriter(database).batches():
            pass
        if waiting > _LONG_BACKLOG and not database.is_sqlite:
            with database.write() as connection:  # the planner would else take the tables for empty
                connection.exec_driver_sql("ANALYZE search_keys, search_words, records")
        with database.read() as connection:
            writer = SqlWriter if database.is_sqlite else PostgresSqlWriter
            self._sql = writer(field_numbers(connection), record_sets)

    @cached_property
    def _names(self) -> list[str]:
        with self._database.read() as connection:
            return list(connection.scalars(select(search_fields.c.name)))

    def field_names(self) -> list[str]:
        return self._names

    def samples(self, spans: Sequence[KeyRange], count: int) -> list[list[dict[str, Any]]]:
        queries = (self._sql.holding(span).order_by(search_keys.c.key).limit(count) for span in spans)
        with self._database.read() as connection:
            found = [connection.scalars(query).all() for query in queries]
        return [list(records_by_number(self._database, numbers)) for numbers in found]

    def words_starting(self, start: str) -> list[str]:
        word = search_vocabulary.c.word
        # FTS5 cuts a huge word, perhaps within a character.
        query = select(word).where(word >= start, word < start + AFTER_ALL, func.length(word) <= LONGEST_WORD)
        with self._database.read() as connection:
            return list(connection.scalars(query))

    def find(self, plan: SearchPlan) -> Found:
        with self._database.read() as connection:
            hits = HitSet(connection, self._sql, plan)
            numbers = array("q", hits.page())
            facets = {name: hits.facet(name) for name in plan.facets}
        return Found(hits.total, facets, records_by_number(self._database, numbers))
