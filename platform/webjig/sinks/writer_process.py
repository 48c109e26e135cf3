"""An outbox writer in a process of its own, so that encoding and indexing don't slow a fast crawl's coordinator.

The parent writes a command on each line. The child answers with a JSON line for each batch, and one for the end.
"""

import json
import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import suppress

import msgspec

from webjig.child_processes import end_with_parent, python_command
from webjig.errors import BusyError
from webjig.sinks.contract import SinkError, one_line
from webjig.sinks.network import Network, current_network, use_network
from webjig.sinks.writer import writer_for
from webjig.store.database import Database


class WriterProcess:
    """Use it from one thread: Linux ends the process with the thread that started it."""

    def __init__(self, database: Database, sink: int) -> None:
        self._database, self._sink = database, sink
        self._process: subprocess.Popen[str] | None = None

    def batches(self) -> Generator[int, None, None]:
        return self._run("write")

    def flush(self) -> None:
        if self._process:
            list(self._run("flush"))

    def close(self) -> None:
        """A batch that it was writing stays in the outbox."""
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _run(self, command: str) -> Generator[int, None, None]:
        if self._process is None:
            self._process = subprocess.Popen(
                python_command(__name__),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,  # Ctrl-C is for the parent
            )
            # Not as an argument, where other users could read the password.
            url = self._database.url.render_as_string(hide_password=False)
            location = self._database.name if self._database.is_sqlite else url
            start = [location, self._database.session, self._sink, msgspec.to_builtins(current_network())]
            command = f"{json.dumps(start)}\n{command}"
        print(command, file=self._process.stdin, flush=True)
        for line in self._process.stdout or ():
            kind, value = json.loads(line)
            if kind == "end":
                return
            if kind != "batch":
                raise (BusyError if kind == "busy" else SinkError)(value)
            yield value
        raise SinkError("the process that writes to it has ended")


def main() -> None:
    end_with_parent()
    location, session, sink, network = json.loads(sys.stdin.readline())
    use_network(msgspec.convert(network, Network))
    writer, answers = None, os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a plug-in's print must not be taken for an answer

    def answer(kind: str, value: object = None) -> None:
        print(json.dumps([kind, value]), file=answers, flush=True)

    for command in sys.stdin:
        try:
            writer = writer or writer_for(Database(location, session), sink)
            if command.strip() == "flush":
                writer.flush()
            else:
                for delivered in writer.batches():
                    answer("batch", delivered)
        except Exception as error:
            answer("busy" if isinstance(error, BusyError) else "failed", one_line(error))
        else:
            answer("end")
