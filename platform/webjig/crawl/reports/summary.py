"""How a run stands, for programs and in words."""

import time
from collections import Counter
from dataclasses import dataclass, field

import msgspec

from webjig.crawl.commit.admission import CHAIN_TOO_LONG, TOO_DEEP
from webjig.crawl.reports.unmatched import unmatched_reasons
from webjig.frontier.contract import CUT, DONE, FAILED, QUEUED, REDIRECTED, SKIPPED, UNCHANGED, WAITING
from webjig.frontier.scope import is_guess
from webjig.monitor.health.advice import advice_on
from webjig.monitor.health.alarms import Alarm
from webjig.sinks.delivery import SinkReport
from webjig.store.crawls import nodes, runs
from webjig.store.crawls.problems import ProblemGroup, problem_groups
from webjig.store.database import Connection
from webjig.store.results.health import history_in_run

_MOST_SHOWN = 8
_STOPS = {
    "max_pages": "stopped at --max-pages",
    "max_time": "stopped at --max-time",
    "interrupted": "was interrupted",
    "stopped": "was stopped",
}


@dataclass(frozen=True)
class NodeReport:
    name: str
    state: str  # "live", "left" or "lost"; in a routed run, "busy", "idle" or "unheard"
    pages: int
    hosts: int | None  # that it has leases of
    silent_seconds: float

    def __str__(self) -> str:
        hosts = f", {self.hosts:,} host{'s' * (self.hosts != 1)}" if self.hosts is not None else ""
        is_overdue = self.state in (nodes.LIVE, "busy") and self.silent_seconds > 15
        return (
            f"{self.name}: {self.state}, {self.pages:,} pages{hosts}"
            + f", silent for {self.silent_seconds:.0f} s" * is_overdue
        )


@dataclass
class Summary:
    run: int | None  # None if no seed was due
    name: str
    state: str  # "finished", "failed", "unfinished" or "abandoned"; for a live run, "running" or "paused"
    stopped_by: str | None = None  # "max_pages", "max_time", "interrupted" or "stopped"
    started_at: float = 0.0
    seconds: float = 0.0
    pages: dict[str, int] = field(default_factory=dict)
    records: dict[str, int] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)  # pages, by reason
    skipped: dict[str, int] = field(default_factory=dict)
    cut: dict[str, int] = field(
        default_factory=dict
    )  # links not followed, by the limit or built-in rule that kept them out
    templates: dict[str, dict[str, int]] = field(default_factory=dict)
    problems: list[ProblemGroup] = field(default_factory=list)
    sinks: list[SinkReport] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    nodes: list[NodeReport] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # templates that ran on no page
    unmatched_reasons: dict[str, str] = field(default_factory=dict)  # for each, words that follow its name
    added_sites: dict[str, str] = field(
        default_factory=dict
    )  # each with the site whose seed redirected to it
    warnings: list[str] = field(default_factory=list)  # what health has noticed, short of an alarm
    gone: int = 0  # records
    back: int = 0
    missing: int = 0  # records that were not found, and are not called gone yet

    @property
    def ok(self) -> bool:
        """False if no seed could be fetched, or records are still undelivered."""
        return self.state != runs.FAILED and not any(sink.backlog for sink in self.sinks)

    def __str__(self) -> str:
        if self.run is None and self.stopped_by:
            return f"Stopped while waiting for a crawl of {self.name}."
        if self.run is None:
            return "\n".join(
                [f"No seed of {self.name} is due; --fresh crawls them now.", *self._sink_lines()]
            )
        how = _STOPS.get(self.stopped_by or "") or (
            "is " * (self.state not in ("finished", "failed")) + self.state
        )
        lines = [f"Run {self.run} of {self.name} {how} after {_duration(self.seconds)}."]
        lines.append(f"  pages    {_counts(self.pages, 'fetched')}")
        lines.append(
            f"  records  {self.records['total']:,}: {_counts(self.records | self._presence(), 'new', 'total')}"
        )
        for title, reasons in (("failed ", self.failures), ("skipped", self.skipped)):
            lines += [
                f"  {title}  {count:,} x {reason}" for reason, count in list(reasons.items())[:_MOST_SHOWN]
            ]
        for group in self.problems[:_MOST_SHOWN]:
            cause = ": ".join(filter(None, (group.template, group.field, group.reason.partition("\n")[0])))
            lines.append(f"  {group.kind:7}  {group.count:,} x {cause} (for example on {group.url})")
        lines += [f"  warning  {text}" for text in (*self.alarms[:_MOST_SHOWN], *self.warnings[:_MOST_SHOWN])]
        if len(self.nodes) > 1 or self.state in ("running", "paused"):
            lines += [f"  node     {node}" for node in self.nodes]
        return "\n".join([*lines, *self._sink_lines(), *self._advice()])

    def _presence(self) -> dict[str, int]:
        return {"back": self.back, "gone": self.gone, "missing but not yet marked gone": self.missing}

    def _sink_lines(self) -> list[str]:
        lines = []
        for sink in self.sinks:
            refused = f", {sink.refused:,} refused (see `webjig sink refused`)" if sink.refused else ""
            if sink.backlog:
                lines.append(f"  sink     {sink.name}: {sink.backlog:,} undelivered{refused}: {sink.error}")
            elif "://" in sink.name or refused:
                lines.append(f"  sink     {sink.name}: {sink.delivered:,} delivered{refused}")
        if any(sink.backlog for sink in self.sinks):
            lines.append("The records are safe in the outbox: `webjig deliver` sends them.")
        return lines

    def _advice(self) -> list[str]:
        advice = []
        if count := self.cut.get(TOO_DEEP):
            advice.append(f"max_depth cut the crawl short: {count:,} more linked pages were not fetched.")
        if guesses := [f"{count:,} x {rule}" for rule, count in self.cut.items() if is_guess(rule)]:
            advice.append(
                f"Built-in rules left out links ({'; '.join(guesses[:_MOST_SHOWN])}). To fetch them, name them in"
                " the template's allow."
            )
        if any(reason.startswith("trap") for reason in self.skipped):
            advice.append("Some links looked like crawler traps. To fetch them, use a follow step.")
        if count := self.cut.get(CHAIN_TOO_LONG):
            advice.append(f"max_chain ended {count:,} chains of next pages, as they may be endless.")
        advice += [
            f"A seed on {origin} redirects to {site}, which is crawled without the template's headers and"
            " secrets. To send them there, make it a seed."
            for site, origin in list(self.added_sites.items())[:_MOST_SHOWN]
        ]
        if self.state == runs.FAILED:
            advice.append("No seed could be fetched.")
        elif self.state == runs.FINISHED:
            advice += [f"Template {name} {reason}" for name, reason in self.unmatched_reasons.items()]
        if self.alarms:
            advice += advice_on(self.alarms)
        elif self.records["held"] and self.state == runs.UNFINISHED:
            advice.append("Changes that empty a field are held until the run has finished.")
        if count := self.records["clashes"]:
            advice.append(
                f"A clash is a record with the same key as one from another page or row. Only one of them is kept"
                f" ({count:,} left out). If they are different things, add a field to the template's key."
                " If a list repeats rows across its pages, it may skip others: use a fixed sort order."
            )
        if self.records["rejected"]:
            advice.append("`webjig rejects` lists the rejected records.")
        if self.failures:
            advice.append(
                "`webjig why URL` explains a failure; `webjig retry` queues the failed pages again."
            )
        if self.stopped_by and self.state == runs.UNFINISHED:
            advice.append("Run the same command again to resume.")
        return advice


def _counts(counts: dict[str, int], always: str, never: str = "") -> str:
    return ", ".join(f"{n:,} {name}" for name, n in counts.items() if (n or name == always) and name != never)


def _duration(seconds: float) -> str:
    minutes, hours = int(seconds // 60 % 60), int(seconds // 3600)
    return f"{seconds:.1f} s" if seconds < 120 else f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _reasons(tally: Counter[str], state: str) -> dict[str, int]:
    prefix = f"{state}:"
    return {name.removeprefix(prefix): n for name, n in tally.most_common() if n and name.startswith(prefix)}


def summarize(connection: Connection, run: runs.Run) -> Summary:
    tally, saved = run.counts["pages"], run.counts["records"]
    groups, verdicts = problem_groups(connection, run.id), history_in_run(connection, run.id)
    judged = {row.template for row in verdicts if row.alarms == "[]"}

    def problem_count(kind: str, template: str | None = None) -> int:
        return sum(
            group.count for group in groups if group.kind == kind and template in (None, group.template)
        )

    idle = [
        name
        for name in run.templates
        if name in judged and not run.counts["pages_of"][name] and name not in run.plan.matched_elsewhere
    ]
    unmatched = unmatched_reasons(connection, run, idle)
    seen = {name: saved[name] for name in ("new", "changed", "unchanged", "held")}
    return Summary(
        run.id,
        run.name,
        run.state,
        started_at=run.started_at,
        seconds=(run.ended_at or time.time()) - run.started_at,
        pages={
            "fetched": tally[DONE],
            **{state: tally[state] for state in (UNCHANGED, REDIRECTED, FAILED, SKIPPED)},
            "left": tally[QUEUED] + tally[WAITING],
        },
        records={
            "total": sum(seen.values()),
            **seen,
            "rejected": problem_count("reject"),
            "clashes": saved["clashes"],
        },
        failures=_reasons(tally, FAILED),
        skipped=_reasons(tally, SKIPPED),
        cut=_reasons(tally, CUT),
        templates={
            name: {
                "pages": run.counts["pages_of"][name],
                "records": run.counts["records_of"][name],
                "rejected": problem_count("reject", name),
                "errors": problem_count("error", name),
            }
            for name in run.templates
        },
        problems=groups[:100],
        alarms=[alarm for row in verdicts for alarm in msgspec.json.decode(row.alarms, type=list[Alarm])],
        warnings=[
            f"{row.template}: {text}" for row in verdicts for text in msgspec.json.decode(row.warnings)
        ],
        gone=saved["gone"],
        back=saved["back"],
        missing=saved["missing"],
        nodes=_node_reports(connection, run),
        added_sites=run.plan.redirected,
        unmatched=list(unmatched),
        unmatched_reasons=unmatched,
    )


def _node_reports(connection: Connection, run: runs.Run) -> list[NodeReport]:
    """One for each process, however often it has joined."""
    now, hosts, reports = (
        nodes.clock(connection),
        nodes.hosts_held(connection, run.id),
        dict[str, NodeReport](),
    )
    for node in nodes.of_run(connection, run.id):
        state = nodes.LOST if node.state == nodes.LIVE and not node.is_alive(now) else node.state
        pages = node.pages + (reports[node.name].pages if node.name in reports else 0)
        held = hosts.get(node.id, 0) if state == nodes.LIVE else None
        reports[node.name] = NodeReport(node.name, state, pages, held, round(now - node.seen_at, 1))
    return list(reports.values())
