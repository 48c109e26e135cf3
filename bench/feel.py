"""How long the commands take that a person waits for."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from servers import nginx
from shop import write_shop
from shop_runs import WEBJIG, add_template, run


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*arguments: str) -> str:
            return f"{median(run(WEBJIG, *arguments, folder=folder)[0] for _ in range(9)):.2f} s"

        write_shop(Path(folder), 10, 1)
        with nginx(Path(folder, "site")) as origin:
            add_template(origin, folder)
            yield "webjig --help", seconds("--help")
            yield (
                "webjig template try",
                seconds("template", "try", "t.json", f"{origin}/product/P0000001.html"),
            )
