"""Which pages give which records, the change log, and health by site"""

import hashlib
import json
import re
import time
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

from webjig.page.urls import site_of

revision = "0006"
down_revision = "0005"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_LOG = (
    "INSERT INTO changes (at, change, cause, template, series, run, is_initial, record, version, old_version)"
)
_LOGGED = "(SELECT max(version) FROM changes WHERE record = records.number)"


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _sql(statement: str, **parameters: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), parameters)


def upgrade() -> None:
    _alter_tables()
    _create_tables()
    runs = [
        row._asdict() | {"plan": json.loads(row.plan), "templates": json.loads(row.templates)}
        for row in _sql(
            "SELECT id, crawl, name, state, plan, templates, started_at, ended_at FROM runs ORDER BY id"
        )
    ]
    by_crawl: dict[int, list[dict[str, Any]]] = {}
    for run in runs:
        by_crawl.setdefault(run["crawl"], []).append(run)
    _copy_visits(runs)
    for own in by_crawl.values():
        _describe_series(own)
        _claim_records(own)
    _mark_gone(runs)
    _copy_health(runs, _fill_change_log(list(by_crawl.values())))
    op.drop_table("sightings")


def _alter_tables() -> None:
    op.add_column("runs", _required("series", sa.BigInteger(), server_default="0"))
    op.execute("UPDATE runs SET series = crawl")
    op.create_index("runs_series_ix", "runs", ["series"])
    op.add_column("records", sa.Column("gone_at", sa.Text()))
    op.add_column("sinks", sa.Column("gone", sa.Text()))
    op.add_column("held", _required("cause", sa.Text(), server_default="site"))
    op.add_column("held", sa.Column("suspect_since", sa.Integer()))
    op.add_column("health", _required("warnings", sa.Text(), server_default="[]"))
    op.drop_index("health_crawl_ix", "health")
    op.create_index("health_template_ix", "health", ["template", "run"])
    op.rename_table("visits", "old_visits")
    if op.get_bind().dialect.name != "sqlite":
        op.execute("ALTER TABLE old_visits RENAME CONSTRAINT visits_pk TO old_visits_pk")


def _create_tables() -> None:
    def create(name: str, key: list[str], indexed: list[str], *columns: Any, **options: Any) -> None:
        op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key, name=f"{name}_pk"), **options)
        for column in indexed:
            op.create_index(f"{name}_{column}_ix", name, [column])

    text, big, flag, real, binary = (
        sa.Text(),
        sa.BigInteger(),
        sa.Boolean(),
        sa.Double[float](),
        sa.LargeBinary(),
    )
    create(
        *("series", ["number"], ["crawl"]),
        *(_required("number", big, autoincrement=False), _required("crawl", big), _required("info", text)),
    )
    create(
        *("visits", ["key", "series"], ["series"]),
        *(_required("key", binary), _required("series", big), _required("run", sa.Integer())),
        *(_required("site", text), _required("is_seed", flag), _required("read_at", real)),
        *(_required("is_reusable", flag), sa.Column("failure", text), sa.Column("failing_since", real)),
        _required("visit", binary),
    )
    create(
        *("record_pages", ["page", "record", "template", "variant"], ["record"]),
        *(_required("page", binary), _required("record", big), _required("template", text)),
        *(_required("variant", text), _required("run", sa.Integer()), sa.Column("missing_in", sa.Integer())),
        *(sa.Column("missing_cause", text), sa.Column("is_confirmed", flag)),
        sqlite_with_rowid=False,
    )
    is_missing = sa.text("missing_in IS NOT NULL")
    op.create_index(
        "record_pages_missing_ix",
        "record_pages",
        ["missing_in"],
        sqlite_where=is_missing,
        postgresql_where=is_missing,
    )
    create(
        *("changes", ["id"], ["record"]),
        *(
            _required("id", _SERIAL),
            _required("at", real),
            _required("change", text),
            _required("cause", text),
        ),
        *(_required("template", text), _required("series", big), _required("run", sa.Integer())),
        *(_required("is_initial", flag), sa.Column("record", big), sa.Column("version", sa.Integer())),
        *(sa.Column("old_version", sa.Integer()), sa.Column("detail", text)),
        sqlite_autoincrement=True,
    )
    create(
        *("site_health", ["template", "inputs", "site"], []),
        *(_required(name, text) for name in ("template", "inputs", "site", "state")),
    )
    create(
        *("seed_passes", ["crawl", "seed"], []),
        *(_required("crawl", big), _required("seed", big), _required("definition", text)),
        *(_required("started_at", real), _required("ended_at", real), _required("failures", sa.Integer())),
    )
    create(
        *("deletions", ["id"], ["sink"]),
        *(_required("id", _SERIAL), _required("sink", sa.Integer()), _required("record", text)),
    )
    create(
        *("host_locks", ["id"], ["host", "owner"]),
        *(_required("id", _SERIAL), _required("host", text), _required("owner", text)),
        *(_required("run", sa.Integer()), _required("crawl", big), _required("is_held", flag)),
        _required("rest_until", real),
        sqlite_autoincrement=True,
    )


def _copy_visits(runs: list[dict[str, Any]]) -> None:
    started_at, after = {run["id"]: run["started_at"] for run in runs}, (-(2**63), b"")
    read = "SELECT crawl, key, run, visit FROM old_visits WHERE (crawl, key) > (:crawl, :key) ORDER BY crawl, key"
    write = sa.text(
        "INSERT INTO visits VALUES (:key, :crawl, :run, :site, false, :read_at, true, NULL, NULL, :visit)"
    )
    while rows := _sql(f"{read} LIMIT 2000", crawl=after[0], key=after[1]).all():
        copies = [
            row._asdict()
            | {"site": site_of(msgspec.msgpack.decode(row.visit)[0]), "read_at": started_at.get(row.run, 1.0)}
            for row in rows
        ]
        op.get_bind().execute(write, copies)
        after = rows[-1].crawl, rows[-1].key
    op.execute(
        "UPDATE visits SET is_seed = true WHERE (key, series) IN"
        " (SELECT key, crawl FROM pages JOIN runs ON runs.id = pages.run WHERE found_on IS NULL)"
    )
    op.drop_table("old_visits")


def _body(name: str, number: int) -> dict[str, Any]:
    text = _sql(
        "SELECT body FROM revisions WHERE name = :name AND revision = :n", name=name, n=number
    ).scalar()
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):  # SQL may have stored JSON with comments
        return {"script": str(text)}


def _variants(run: dict[str, Any]) -> dict[str, str]:
    params = run["plan"].get("params", {})
    digest = hashlib.blake2b(json.dumps([params], sort_keys=True).encode(), digest_size=8).hexdigest()

    def reads_params(body: dict[str, Any]) -> bool:
        code = json.dumps({key: value for key, value in body.items() if key not in ("seeds", "description")})
        return bool(re.search(r"\bparams\b", code) or "{" in str((body.get("login") or {}).get("url")))

    return {
        name: digest if params and reads_params(_body(name, number)) else ""
        for name, number in run["templates"].items()
    }


def _describe_series(own: list[dict[str, Any]]) -> None:
    last, whole = own[-1], [run for run in own if run["state"] == "finished"]
    bodies = {name: _body(name, number) for name, number in last["templates"].items()}
    info = {
        "title": last["name"],
        "revisions": (whole[-1] if whole else last)["templates"],
        "variants": _variants(last),
        "personal": [name for name, body in bodies.items() if {"login", "headers", "fetch"} & body.keys()],
        "params": last["plan"].get("params", {}),
        "seeds": list(last["plan"].get("seeded_at", {})),
        "last_run": whole[-1]["id"] if whole else 0,
    }
    _sql("INSERT INTO series VALUES (:crawl, :crawl, :info)", crawl=last["crawl"], info=json.dumps(info))
    for seed, at in whole[-1]["plan"].get("seeded_at", {}).items() if whole else ():
        number = int.from_bytes(hashlib.blake2b(seed.encode(), digest_size=8).digest(), signed=True)
        definition = f"revision {whole[-1]['templates'].get(seed.rpartition(' ')[0])}"
        statement = "INSERT INTO seed_passes VALUES (:crawl, :seed, :definition, :at, :at, 0)"
        _sql(statement, crawl=last["crawl"], seed=number, definition=definition, at=at)


def _claim_records(own: list[dict[str, Any]]) -> None:
    """Those that the crawl's last whole pass saw, or a run after it."""
    last_whole = max((run["id"] for run in own if run["state"] == "finished"), default=0)
    for run in (run for run in own if run["id"] >= last_whole):
        variants = _variants(run)
        seen = "FROM sightings JOIN records ON number = record WHERE sightings.run = :run"
        for template in _sql(f"SELECT DISTINCT template {seen}", run=run["id"]).scalars().all():
            _sql(
                "INSERT INTO record_pages (page, record, template, variant, run)"
                f" SELECT page, number, template, :variant, sightings.run {seen} AND template = :template"
                " AND template IN (SELECT name FROM templates)"
                " ON CONFLICT (page, record, template, variant) DO UPDATE SET run = excluded.run",
                run=run["id"],
                template=template,
                variant=variants.get(template, ""),
            )


def _mark_gone(runs: list[dict[str, Any]]) -> None:
    ended = max((run["ended_at"] or run["started_at"] for run in runs), default=time.time())
    _sql(
        "UPDATE records SET gone_at = :at WHERE NOT EXISTS (SELECT 1 FROM record_pages WHERE record = number)",
        at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(ended)),
    )
    op.execute("DELETE FROM held WHERE id IN (SELECT id FROM records WHERE gone_at IS NOT NULL)")


def _fill_change_log(crawls: list[list[dict[str, Any]]]) -> dict[int, int]:
    """Logs each crawl's last two whole passes, and what came later. Returns the cursor after each such pass."""
    cursors = {}

    def log(run: dict[str, Any], version: str, tables: str) -> None:
        change = f"CASE WHEN {_LOGGED} IS NULL THEN 'new' ELSE 'changed' END"
        _sql(
            f"{_LOG} SELECT :at, {change}, 'site', template, :crawl, :run, true, number, {version}, {_LOGGED}"
            f" FROM {tables} AND {version} > coalesce({_LOGGED}, 0) ORDER BY number",
            at=run["ended_at"] or run["started_at"],
            crawl=run["crawl"],
            run=run["id"],
        )
        cursors[run["id"]] = _sql("SELECT coalesce(max(id), 0) FROM changes").scalar()

    passes = [run for own in crawls for run in [run for run in own if run["state"] == "finished"][-2:]]
    for run in sorted(passes, key=lambda run: run["id"]):
        log(run, "sightings.version", "sightings JOIN records ON number = record WHERE sightings.run = :run")
    for own in crawls:
        if own[-1]["state"] != "finished":
            seen = "number IN (SELECT record FROM sightings WHERE sightings.run = :run)"
            log(own[-1], "records.version", f"records WHERE gone_at IS NULL AND {seen}")
    rest = {"id": 0, "crawl": 0, "ended_at": time.time()}
    log(rest, "records.version", "records WHERE gone_at IS NULL")
    last_pass = "(SELECT max(id) FROM runs WHERE state = 'finished' AND crawl = changes.series)"
    _sql(
        f"{_LOG} SELECT :at, 'gone', 'site', records.template, changes.series, {last_pass}, true, number,"
        " changes.version, NULL FROM records JOIN changes ON record = number WHERE gone_at IS NOT NULL"
        " AND changes.id = (SELECT max(id) FROM changes WHERE record = number) ORDER BY number",
        at=time.time(),
    )
    return cursors


def _copy_health(runs: list[dict[str, Any]], cursors: dict[int, int]) -> None:
    """Each template's latest verdict, under the site "?", since 0.1.0 did not judge by site."""
    by_id, rows = {run["id"]: run for run in runs}, _sql("SELECT * FROM health ORDER BY run").all()
    latest = {(row.template, by_id[row.run]["plan"]["inputs"]): row for row in rows if row.run in by_id}
    for (template, inputs), row in latest.items():
        own = [each for each in rows if (each.template, each.crawl) == (template, row.crawl)]
        sound = next((each for each in reversed(own) if each.state != "broken"), None)
        state = {
            "series": row.crawl,
            "run": row.run,
            "previous_run": own[-2].run if len(own) > 1 else 0,
            "ended_at": row.ended_at,
            "succeeded_at": sound and sound.ended_at,
            "state": row.state,
            "params": by_id[row.run]["plan"].get("params", {}),
            "profile": json.loads(row.profile),
            "baseline": sound and json.loads(sound.profile),
            "baseline_cursor": cursors.get(sound.run, 0) if sound else 0,
            "alarms": json.loads(row.alarms) if row.state == "broken" else [],
        }
        statement = "INSERT INTO site_health VALUES (:template, :inputs, '?', :state)"
        _sql(statement, template=template, inputs=inputs, state=json.dumps(state))


def downgrade() -> None:
    raise NotImplementedError("restore a backup from before the upgrade")
