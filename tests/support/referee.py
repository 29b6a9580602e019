"""A real referee and real SDK players, joined without gRPC, on a clock that tests turn."""

from collections import Counter
from copy import copy

from unoarena import Bot, GameLog
from unoarena._core.stream.driver import Answers, BotDriver
from unoarena.bots import Random
from unoarena.rules import _codes
from unoarena.v1 import play_pb2
from unoarena_server.arbiter.batches import take_batch
from unoarena_server.arbiter.referee import Referee
from unoarena_server.arbiter.reports import take_report
from unoarena_server.arbiter.state import Link
from unoarena_server.internal.v1 import referee_pb2 as pb

STEP = 0.02


class Peer:
    """One stream. With `delay` None it reads and never answers."""

    def __init__(self, hall, version, player, max_games, sandbox, process):
        self.hall, self.version, self.player = hall, version, player
        self.delay = 0.0
        """Seconds for each decision."""
        self.distance = 0.0
        """Seconds of round trip."""
        self.reads = True
        self.runs, self.sleeps = 1.0, 0.0
        """In a sandbox, the seconds of each for a second that it thinks. The rest is waiting."""
        self.usage = pb.Usage(sandbox=sandbox, run=1)
        self.batches = []
        self._owed = []
        self._free_at = 0.0
        hello = play_pb2.Hello(max_games=max_games, open_games=player.open_games())
        hello.process = process
        self.stream = hall.referee.open(version, sandbox, hello, lambda: None, hall.now)

    def seen(self, field):
        return [item for batch in self.batches for item in getattr(batch, field)]

    def send(self, **fields):
        self.hall.referee.receive(self.stream, play_pb2.PlayRequest(**fields), self.hall.now)

    def drop(self):
        self.hall.referee.close(self.stream, None, self.hall.now)

    def spend(self, seconds):
        runs, sleeps = (self.runs, self.sleeps) if self._owed else (0, 1)
        self.usage.elapsed += seconds
        self.usage.ran += seconds * runs
        self.usage.beside += seconds * max(0, runs - 1)
        self.usage.slept += seconds * sleeps

    def step(self):
        """Return whether anything happened."""
        if self.stream.closed or not self.reads:
            return False
        batch = take_batch(self.stream, self.hall.now)
        if batch is not None:
            self.batches.append(batch)
            answers = Answers()
            self.player.handle(batch, answers)
            request = answers.take() or play_pb2.PlayRequest()
            if request.failures:
                self.send(failures=request.failures)
            for pair in zip(request.decision_ids, request.choices, strict=True):
                self._free_at = max(self._free_at, self.hall.now) + (self.delay or 0)
                self._owed.append((self._free_at + self.distance, *pair))
        ready = [] if self.delay is None else [a for a in self._owed if a[0] <= self.hall.now]
        if ready:
            del self._owed[: len(ready)]
            self.send(decision_ids=[a[1] for a in ready], choices=[a[2] for a in ready])
        return batch is not None or bool(ready)


class Outcome:
    def __init__(self):
        self.logs, self.strikes, self.missing, self.ending = [], [], [], 0
        self.decisions, self.seconds, self.away = Counter(), Counter(), []


class Hall:
    def __init__(self):
        self.now = 0.0
        self.referee = Referee(lambda seconds, count: None)
        self.link = Link(self.now, lambda: None)
        self.worker_answers = True
        self.peers = []
        self.starting = {}
        """By id, the usage of sandboxes that have no stream yet."""
        self.outcomes = {}

    def join(self, version, bot=Random, *, player=None, max_games=64, sandbox=0, process=0):
        player = player or BotDriver(bot)
        self.peers.append(Peer(self, version, player, max_games, sandbox, process))
        return self.peers[-1]

    def start(self, versions, games, *, house=(), sandbox=(), match=None, first=None, **fields):
        """`first` has more fields of the first player."""
        match = match or len(self.outcomes) + 1
        players = [
            pb.Player(version=v, name=f"bot{v}", house=v in house, sandbox=int(v in sandbox))
            for v in versions
        ]
        players[0].MergeFrom(pb.Player(**first or {}))
        usual = {"variant": "wilderness", "scoring": "round", "target": 500, "lease": 1}
        clocks = {"move_time": 1, "mean_time": 0.1, "gather_time": 5}
        order = pb.Order(match=match, planned=games, players=players, **usual | clocks | fields)
        self.referee.start(order, self.link, self.now)
        self.referee.settle()
        self.outcomes[match] = Outcome()
        return self.outcomes[match]

    def exchange(self, times=1):
        """Let every peer read and answer, with no time passing; return whether any did."""
        busy = False
        for _ in range(times):
            busy = sum(peer.step() for peer in self.peers)
        for match, live in list(self.link.matches.items()):
            if report := take_report(live):
                outcome = self.outcomes[match]
                outcome.logs += map(GameLog.from_bytes, report.logs)
                outcome.strikes += report.strikes
                outcome.decisions.update(dict(enumerate(report.decisions)))
                outcome.seconds.update(dict(enumerate(report.seconds)))
                outcome.away = list(report.away) or outcome.away
                outcome.missing, outcome.ending = list(report.missing), report.ending
            if live.ending:
                del self.link.matches[match]
        return busy

    def wait(self, seconds, until=lambda: False):
        end = self.now + seconds
        while self.now < end and not until():
            while self.exchange():
                pass
            self.now += STEP
            for peer in self.peers:
                peer.spend(STEP)
            if self.worker_answers:
                self.link.hear(self.now)
                self._measure()
            self.referee.tick(self.now)

    def _measure(self):
        usages = {peer.usage.sandbox: peer.usage for peer in self.peers} | self.starting
        while self.link.to_measure:
            sandbox = self.link.to_measure.pop()
            usage = copy(usages.get(sandbox, pb.Usage(sandbox=sandbox)))
            self.referee.measured(usage, self.link, self.now)

    def finish(self, outcome, seconds=600):
        self.wait(seconds, lambda: outcome.ending)
        assert outcome.ending
        for log in outcome.logs:
            log.verify()
        return outcome


def numbers(outcome):
    return [int(log.id.partition("-")[2]) for log in outcome.logs]


def watching():
    """A bot class, and the list of what each of its instances observed."""
    seen = []

    class Watcher(Bot):
        def __init__(self):
            self.events = []
            seen.append(self.events)

        def observe(self, event):
            self.events.append(event)

        def decide(self, view):
            assert list(view.events) == self.events
            return super().decide(view)

    return Watcher, seen


def as_seen(outcome, name):
    return sorted(
        [
            str(event)
            for event in log.variant._rules.catalogue.events(
                _codes.seen_by(log._codes, 0, len(log._codes), log.bots.index(name))
            )
        ]
        for log in outcome.logs
    )
