"""However `webjig crawl` ends, its Chromium ends too."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from browser.test_survival import command_of, descendants, survivors
from support.loopback import Site

WEBJIG = [sys.executable, "-m", "webjig"]
ENDINGS = {
    "finished": [],
    "Ctrl-C twice": [signal.SIGINT, signal.SIGINT],
    "SIGTERM": [signal.SIGTERM],
    "SIGKILL": [signal.SIGKILL],
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_chromium_is_left(ending, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def held(request):
        asked.set()
        released.wait(60)
        return "<h1>Late</h1>"

    with Site({"/": held}) as site:
        script = [{"do": "extract", "fields": {"title": "//h1"}}, {"do": "emit"}]
        body = {"name": "t", "url_pattern": ".", "seeds": [site.origin], "fetch": "browser", "script": script}
        (tmp_path / "t.json").write_text(json.dumps(body))
        subprocess.run([*WEBJIG, "template", "add", "t.json"], cwd=tmp_path, check=True)
        with subprocess.Popen([*WEBJIG, "crawl", "--workers", "1"], cwd=tmp_path) as crawl:
            try:
                assert asked.wait(60)
                started = descendants(crawl.pid)
                assert any("--type=renderer" in command_of(process) for process in started)
                for number in ENDINGS[ending]:
                    crawl.send_signal(number)
                    with suppress(subprocess.TimeoutExpired):
                        crawl.wait(0.3)  # signals that come together count as one
                released.set()
                crawl.wait(60)
            finally:
                released.set()
                crawl.kill()
    assert survivors(started) == set()
