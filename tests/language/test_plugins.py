"""The plug-in that the manual shows, loaded in each way and run in a real crawl."""

import json
import re
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/how-to/plugins.md").read_text()
CODE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
TEMPLATE = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)[0]


@pytest.fixture(params=["file", "entry point"])
def flags(request, monkeypatch):
    """Installs the plug-in, and gives the flags that commands then need."""
    source = "from __future__ import annotations\n" + "\n".join(CODE)
    if request.param == "file":
        Path("parts.py").write_text(source)
        return ["--plugin", "parts.py"]
    files = {
        "shop_parts/__init__.py": "",
        "shop_parts/parts.py": source,
        "shop_parts-1.dist-info/METADATA": "Name: shop-parts\nVersion: 1\n",
        "shop_parts-1.dist-info/entry_points.txt": "[webjig.plugins]\nshop = shop_parts\n",
    }
    for name, text in files.items():
        Path("site", name).parent.mkdir(parents=True, exist_ok=True)
        Path("site", name).write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))
    return []


def test_a_step_a_function_a_model_and_a_processor(flags, webjig, shop):
    Path("offer.json").write_text(TEMPLATE.replace("http://127.0.0.1:8765", shop))
    webjig("template", "add", "offer.json", *flags)
    webjig("crawl", "--delay", 0, "--workers", 1, *flags)
    records = {record["sku"]: record for record in map(json.loads, webjig("export").stdout.splitlines())}
    assert records.keys() == {"P001", "P002"}
    expected = {"price": 55.8, "currency": "USD", "words": 2, "tags": ["copper", "kettle"], "_model": "Offer"}
    assert expected.items() <= records["P001"].items()
    assert "costs more than 120" in webjig("rejects").stdout


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("from webjig.plugin import Model\nclass A(Model):\n  b: 'Money'", "A: name 'Money' is not defined"),
        (
            "from webjig.plugin import Model\nclass A(Model):\n  b: bytes",
            "A.b: a model's field can't be bytes",
        ),
    ],
)
def test_a_broken_plug_in_is_named(source, words, webjig):
    Path("parts.py").write_text(source)
    assert words in webjig("model", "list", "--plugin", "parts.py", status=2).stderr
