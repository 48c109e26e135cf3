"""Two nodes of a run store one record at the same time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from support.services import wait_until
from webjig.language.runtime.output import Record
from webjig.store.database import Database
from webjig.store.results import record_pages
from webjig.store.results.change_log import Origin
from webjig.store.results.records import Saving, save_records


def save(connection, run, page):
    record = Record("key", "{}", b"", 1, None, "items", 1, "http://a.example/", "2024-03-05T06:30:00Z", page)
    saved = save_records(connection, [record], Saving(Origin(run)))
    record_pages.note_given(connection, run, [(page, "items", "", "key")])
    return saved.by_template["items"]


def test_the_one_that_waited_does_not_count_it_again(postgres, stack):
    database = stack.enter_context(closing(Database(postgres.new_database())))

    def save_alone(run, page):
        with database.write() as connection:
            return save(connection, run, page)

    def is_waiting():
        query = (
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND application_name = %s"
        )
        with database.read() as connection:
            return connection.exec_driver_sql(query, (database.session,)).scalar()

    assert save_alone(1, b"b") == 1
    with ThreadPoolExecutor() as threads, database.write() as connection:
        assert save(connection, 2, b"b") == 1
        other = threads.submit(save_alone, 2, b"a")
        wait_until(is_waiting, "the other node waits")
    assert other.result() == 0
