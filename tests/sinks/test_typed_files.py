import json
import sys
from datetime import UTC, datetime

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from pyarrow import parquet

from webjig.errors import MissingPartError, WebjigError
from webjig.sinks.files import parquet as parquet_writer
from webjig.sinks.files import xlsx


def sheets(store, tmp_path):
    """Each sheet's rows, as cells by heading."""
    store.records.export(tmp_path / "all.xlsx")
    books = (list(sheet.rows) for sheet in openpyxl.load_workbook(tmp_path / "all.xlsx"))
    return [
        [{h.value: cell for h, cell in zip(top, row, strict=True)} for row in rows] for top, *rows in books
    ]


def test_text_in_a_workbook_stays_text(store, tmp_path):
    texts = ["=1+1", "{=A1}", "@A1", "01234", "http://a.example/", " a\0b\x1b\r\n\uffff ", "#N/A", "北京 😀"]
    texts += ["<r></r></is><f>1+1</f><is><r></r>", "1850-01-01T00:00:00Z"]
    store.save({f"r{n}": {"=text": text} for n, text in enumerate(texts)})
    [rows] = sheets(store, tmp_path)
    assert [unescape(row["=text"].value) for row in rows] == texts
    assert {(row["=text"].data_type, row["=text"].hyperlink) for row in rows} == {("s", None)}


def test_a_workbook_has_typed_cells(store, tmp_path):
    store.add_model("Part", code="string")
    day = "2024-03-05T06:30:00Z"
    fields = {"price": 10.5, "on": True, "day": day, "code": day, "ean": 10**15 + 1, "tags": ["a"]}
    store.save({"a": fields}, model="Part")
    [[row]] = sheets(store, tmp_path)
    expected = [10.5, True, datetime(2024, 3, 5, 6, 30), day, "1000000000000001", '["a"]']
    assert [row[name].value for name in fields] == expected


def test_what_exceeds_excels_limits_goes_on_beside_it(store, tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    essay = "😀" * 20_000 + "x" * 40_000
    store.save({"a": {"essay": essay, "n": 1}, "b": {"n": 2}, "c": {"n": 3}})
    first, second = sheets(store, tmp_path)
    assert [[row["n"].value for row in rows] for rows in (first, second)] == [[1, 2], [3]]
    pieces = [first[0][heading].value for heading in ("essay", "essay (2)", "essay (3)")]
    assert "".join(pieces) == essay
    assert max(len(piece.encode("utf-16-le")) // 2 for piece in pieces) == 32_767

    store.save({"wide": {f"f{n}": n for n in range(xlsx.SHEET_COLUMNS)}})
    with pytest.raises(WebjigError, match="columns, and Excel has 16,384"):
        store.records.export(tmp_path / "all.xlsx")


def test_parquet_columns_hold_every_value(store, awkward, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_writer, "ROW_GROUP_BYTES", 1)
    store.save(awkward)
    store.records.export(tmp_path / "all.parquet")
    rows = {row["_id"]: row for row in parquet.read_table(tmp_path / "all.parquet").to_pylist()}
    assert [row["price"] for row in rows.values()][:4] == ["10", "10.5", "2147483648", "on request"]
    assert (rows["large"]["long"], rows["large"]["huge"]) == (2**62 + 1, str(10**30))
    assert rows["control"].items() >= awkward["control"].items()
    assert rows["names"].items() >= awkward["names"].items()
    assert list(map(json.loads, rows["nested"]["offers"])) == awkward["nested"]["offers"]
    assert rows["whole"]["_fetched_at"] == datetime(2024, 3, 5, 6, 30, tzinfo=UTC)


def test_parquet_columns_follow_the_model(store, tmp_path):
    store.records.export(file := tmp_path / "all.parquet")
    assert parquet.read_table(file).num_rows == 0
    store.add_model("Part", price="number", sizes="integer[]", stocked="boolean")
    store.save({"a": {"price": 10, "sizes": [], "stocked": None, "extra": 1}}, model="Part")
    store.records.export(file)
    kinds = ["double", "list<element: int64>", "bool", "int64"]
    assert list(map(str, parquet.read_schema(file).types[:4])) == kinds


@pytest.mark.parametrize(("format", "library"), [("xlsx", "xlsxwriter"), ("parquet", "pyarrow")])
def test_a_missing_extra_is_named(store, tmp_path, monkeypatch, format, library):
    monkeypatch.delitem(sys.modules, f"webjig.sinks.files.{format}")
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(MissingPartError, match=rf"pip install '\.\[{format}\]'"):
        store.records.export(tmp_path / f"all.{format}")
    assert not list(tmp_path.glob("*all*"))
