import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import text

from support.crawling import webjig
from support.services import free_port
from webjig.store.database import Database, DatabaseError

ROOT = Path(__file__).parents[2]


def alembic(url, *arguments):
    command = [Path(sys.executable).with_name("alembic"), *arguments]
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | {"WEBJIG_DB": url}, capture_output=True, text=True
    )


def test_alembic_upgrades_from_the_root_to_the_declared_schema(database_url):
    for arguments in (("upgrade", "head"), ("check",)):
        done = alembic(database_url, *arguments)
        assert done.returncode == 0, done.stderr + done.stdout


def test_several_processes_may_be_the_first(database_url):
    with ThreadPoolExecutor() as pool:
        outputs = list(pool.map(lambda _: webjig("template", "list", "--db", database_url).stderr, range(3)))
    assert outputs == ["no template is stored yet\n"] * 3


def test_a_newer_database_is_left_alone(database_url):
    database = Database(database_url)
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    database.close()
    with pytest.raises(DatabaseError, match="newer webjig"):
        Database(database_url)


def test_an_unreachable_database_is_named_in_one_line_without_its_password():
    port = free_port()
    said = webjig("status", "--db", f"postgresql://me:hunter2@127.0.0.1:{port}/shop", status=1).stderr
    assert said.count("\n") == 1
    assert f"127.0.0.1:{port}/shop" in said
    assert "hunter2" not in said


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes\n" * 100)
    assert "notes.txt: file is not a database" in webjig("status", "--db", notes, status=1).stderr
    assert notes.read_text() == "my notes\n" * 100
