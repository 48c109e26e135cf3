import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.crawling import webjig
from webjig.demo.server import serving_demo

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_examples_of_the_readme_and_the_python_pages_run():
    with serving_demo() as origin:
        Path("shop.json").write_text(blocks("README.md", "json")[0].replace("http://127.0.0.1:8765", origin))
        commands = blocks("README.md", "sh")[1].replace("http://127.0.0.1:8765", origin).splitlines()
        outputs = [webjig(*shlex.split(command)[1:]).stdout for command in commands]
        assert ["Copper kettle" in output for output in outputs] == [True, False, False, True, True]

        Path("hooks.py").write_text("\n".join(blocks("docs/reference/frontier.md", "python")))
        quick = blocks("docs/reference/python.md", "python")[0].replace(
            "delay=1", "delay=0, plugins='hooks.py', queue='section'"
        )
        Path("program.py").write_text(blocks("README.md", "python")[0] + quick)
        printed = subprocess.run(
            [sys.executable, "program.py"], capture_output=True, text=True, check=True
        ).stdout
    for words in ("Copper kettle 46.5", "fetching http", "True 0 {}"):
        assert words in printed
    assert len(list(Path().glob("*.html"))) > 36


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_manuals_links_lead_somewhere():
    links = [
        (page.parent / path if path else page, anchor)
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text())
    ]
    assert len(links) > 20
    assert [target for target, _ in links if not target.exists()] == []
    assert [(target, anchor) for target, anchor in links if anchor and anchor not in anchors(target)] == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = [str(page.relative_to(ROOT / "docs")) for page in ROOT.glob("docs/**/*.md")]
    assert [page for page in pages if f"({page})" not in index] == ["README.md"]
