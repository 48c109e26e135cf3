"""The engine's state machines, run on a clock that the test moves and with workers that the test plays."""

import heapq
import itertools
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from support.crawling import template
from webjig.crawl.changes.visits import Links, Visit
from webjig.crawl.commit.admission import Admission, entries_from
from webjig.crawl.commit.batch import CommitResult
from webjig.crawl.engine.dispatcher import Dispatcher
from webjig.crawl.engine.host_locks import LockResult
from webjig.crawl.engine.host_ownership import HostOwnership
from webjig.crawl.engine.permits import ConcurrencyLimit
from webjig.crawl.ipc.messages import (
    Failure,
    PageTask,
    PermitReleased,
    PermitReply,
    PermitRequest,
    RequestSent,
    Result,
    RobotsTask,
)
from webjig.crawl.settings import Settings
from webjig.frontier.contract import Entry
from webjig.frontier.memory import MemoryFrontier
from webjig.frontier.prefetch import Prefetcher
from webjig.frontier.scope import Scope
from webjig.language.runtime.request import url_key
from webjig.language.template.compile import compile_template
from webjig.page.urls import host_of, site_of


@dataclass(order=True)
class Timer:
    at: float
    number: int
    call: object = field(compare=False)

    def cancel(self):
        self.call = None


class FakeClock:
    def __init__(self):
        self.now, self._timers, self._numbers = 1000.0, [], itertools.count()

    def monotonic(self):
        return self.now

    time = monotonic

    def call_later(self, seconds, function, *arguments):
        timer = Timer(self.now + max(0, seconds), next(self._numbers), lambda: function(*arguments))
        heapq.heappush(self._timers, timer)
        return timer

    def run(self, seconds=3600):
        """Until nothing is left to do, or for that long."""
        end = self.now + seconds
        while self._timers and self._timers[0].at <= end:
            timer = heapq.heappop(self._timers)
            self.now = timer.at
            if timer.call:
                timer.call()


@dataclass
class Response:
    links: list[str] = field(default_factory=list)
    status: int | None = 200  # None for no answer
    seconds: float = 0.02
    retry_after: float | None = None
    opens: str | None = None  # a URL that the page's script requests
    body: bytes = b""


class Web:
    """Logs each request, and the most that were ever open. `answer` gives a URL's Response."""

    def __init__(self, clock, answer):
        self.clock, self.answer, self.log = clock, answer, []
        self.open, self.most_open = Counter(), Counter()

    def begin(self, url):
        response = self.answer(url, sum(url == earlier for _, earlier in self.log))
        self.log.append((self.clock.now, url))
        for name in (host_of(url), "all"):
            self.open[name] += 1
            self.most_open[name] = max(self.most_open[name], self.open[name])
        return response

    def end(self, url):
        self.open.subtract([host_of(url), "all"])

    def times(self, host):
        return [at for at, url in self.log if host_of(url) == host]

    def shortest_gap(self, host):
        return min(later - earlier for earlier, later in itertools.pairwise(self.times(host)))


class FakeWorker:
    """It is slow to send a request, by a random time, as a busy worker is."""

    def __init__(self, run):
        self.run, self.tasks, self.browser_tasks, self.is_alive = run, set(), 0, True
        self._on_permit, self._open = {}, {}

    def send(self, message):
        if isinstance(message, PermitReply):
            self._on_permit.pop(message.task)(message)
        elif isinstance(message, RobotsTask):
            self._ask(message.task, message.url, lambda response: self._finish(message.task, None, response))
        elif isinstance(message, PageTask):
            self._request(
                message.task, message.entry.url, lambda response: self._run_script(message, response)
            )

    def die(self):
        self.is_alive = False
        for url in self._open.values():
            self.run.web.end(url)

    def _later(self, seconds, function):
        self.run.clock.call_later(seconds, lambda: self.is_alive and function())

    def _ask(self, task, url, then):
        self._on_permit[task] = lambda reply: (
            self._later(0, lambda: then(Response())) if reply.refusal else self._request(task, url, then)
        )
        self._later(0, lambda: self.run.receive(PermitRequest(task, url)))

    def _request(self, task, url, then):
        def leave():
            response, self._open[task] = self.run.web.begin(url), url
            self.run.receive(RequestSent(task, self.run.clock.now))
            self._later(response.seconds, lambda: arrive(response))

        def arrive(response):
            self.run.web.end(self._open.pop(task))
            self.run.receive(PermitReleased(task, response.status, None, response.retry_after))
            then(response)

        self._later(self.run.chance.choice([0, 0.001, 0.3]), leave)

    def _run_script(self, task, response):
        if response.opens:
            self._ask(task.task, response.opens, lambda _: self._finish(task.task, task.entry, response))
        else:
            self._finish(task.task, task.entry, response)

    def _finish(self, task, entry, response):
        status, links = response.status, Links(response.links)
        if status != 200:
            reason, retry = f"HTTP {status}" if status else "timed out", status in (None, 429, 503)
            result = Result(task, status, Failure(reason, retry=retry, retry_after=response.retry_after))
        elif entry:
            result = Result(task, status, visit=Visit(entry.url, links.pack()), fresh=links)
        else:
            result = Result(task, status, content=response.body)
        self.run.receive(result)


class SimulatedRun:
    """A real dispatcher, admission and frontier. It commits on a timer, as the coordinator does."""

    commit_seconds = 0.05

    def __init__(self, web, seeds, seed=0, limit=None, locks=None, priorities=None, **settings):
        self.web, self.clock, self.chance, self.locks = web, web.clock, random.Random(seed), locks
        self.settings = Settings.read({"delay": 0, "robots": False} | settings, "$")
        scope = Scope(
            [compile_template(template(priorities=priorities or {}))],
            {site_of(url): ["items"] for url in seeds},
        )
        self.frontier = MemoryFrontier()
        self.admission = Admission(self.frontier, scope, self.settings)
        self.limit = limit or ConcurrencyLimit(self.settings.concurrency)
        self.dispatcher = Dispatcher(
            *(scope, self.settings, HostOwnership(self.settings.politeness), self.limit, self.clock),
            has_session=False,
            expected_priority=self.admission.expected_priority,
            look_up=lambda key, answer: answer(False),
            on_output=lambda: None,
        )
        self.prefetcher, self.outcomes, self.ended_at = Prefetcher(self.frontier, lambda queue: 20), [], None
        for _ in range(2):
            self.dispatcher.add_worker(FakeWorker(self))
        self._commit([Entry(url_key(url), url, depth_left=100) for url in seeds])

    def receive(self, message):
        self.dispatcher.receive(message)
        self.limit.wake()
        self.dispatcher.dispatch()

    def kill_worker(self):
        (worker := self.chance.choice(self.dispatcher.workers)).die()
        self.dispatcher.lose_worker(worker, max(worker.tasks, default=0), was_stuck=False)
        self.dispatcher.add_worker(FakeWorker(self))
        self.dispatcher.dispatch()

    def states(self):
        return {outcome.entry.url: outcome.state for outcome in self.outcomes}

    def _commit(self, entries):
        dispatcher, finished = self.dispatcher, self.dispatcher.take_batch().finished
        self.outcomes += (outcomes := [page.outcome for page in finished])
        for outcome, result, _ in finished:
            entries += entries_from(outcome.entry, outcome.entry.url, result.fresh) if result else ()
        effects = self.frontier.finished(outcomes)
        effects.add(self.admission.schedule(entries)[0])
        effects.add(self.frontier.wake(self.clock.now)[0])
        used = Counter(outcome.entry.queue for outcome in outcomes)
        dispatcher.apply_commit(CommitResult(refills=self.prefetcher.refill(used, effects.grown)))
        dispatcher.dispatch()
        if request := dispatcher.host_locks.request():
            granted = LockResult(dict.fromkeys(request.waiting, 0.0), set())
            dispatcher.host_locks.apply(self.locks.exchange(request) if self.locks else granted)
            dispatcher.dispatch()
        if self.frontier.left:
            self.clock.call_later(self.commit_seconds, self._commit, [])
        else:
            self.ended_at = self.clock.now
            if self.locks:
                self.locks.close(dispatcher.host_locks.rests())
            dispatcher.close()


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def simulate(clock):
    """Gives the classes, with the web on this test's clock."""

    class Simulation:
        response, run = Response, SimulatedRun

        @staticmethod
        def web(answer):
            return Web(clock, answer)

    return Simulation
