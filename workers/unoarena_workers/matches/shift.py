"""A shift: one worker plays matches, many at a time, until the queue is empty."""

import contextlib
import logging
import queue
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sqlalchemy import select

from unoarena._address import Address
from unoarena._login import Login
from unoarena.errors import UnavailableError
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.metrics import WorkerMetrics
from unoarena_server.store.database import Database
from unoarena_server.store.models import Tournament
from unoarena_server.store.tokens import OwnToken
from unoarena_server.tournaments import trials
from unoarena_workers.matches import commits, leases
from unoarena_workers.matches.hosting import START_SECONDS, Hosting
from unoarena_workers.matches.leases import Contender, Lease
from unoarena_workers.matches.link import ArbiterLink
from unoarena_workers.matches.picking import Picker, in_the_way
from unoarena_workers.matches.placement import Table

log = logging.getLogger(__name__)

DRAIN_SECONDS = 5.0
"""After SIGTERM, how long games in flight get to finish."""

_COMMIT_EVERY = 0.2
_RENEW_EVERY = 1.0
_PICK_EVERY = 0.25
_GATHER_SECONDS = 5.0
_RECENT_SECONDS = 3.0
# The least that a match runs before it makes way for a tournament that has been kept waiting.
_SLICE_SECONDS = 3.0
_LINGER_SECONDS = 2.0
_AVOID_SECONDS = 1.0


@dataclass
class _Held:
    lease: Lease
    started_at: float
    hosted: list[int] = field(default_factory=list)
    """The versions whose sandboxes it has acquired."""
    gathered: bool = False
    missing: list[int] = field(default_factory=list)


class Shift:
    def __init__(
        self,
        database: Database,
        hosting: Hosting,
        metrics: WorkerMetrics,
        token: OwnToken,
        stopping: threading.Event,
        on_lull: Callable[[], None],
    ) -> None:
        """`on_lull` is called when a tournament's last match at this worker has ended."""
        self._database = database
        self._hosting = hosting
        self._metrics = metrics
        self._token = token
        self._stopping = stopping
        self._on_lull = on_lull
        self._picker = Picker(hosting.fits, not hosting.problem)
        self._inbox: queue.SimpleQueue[pb.Report] = queue.SimpleQueue()
        self._held: dict[int, _Held] = {}
        self._links: dict[str, ArbiterLink] = {}
        self._addresses: dict[str, Address] = {}
        self._avoided: dict[str, float] = {}
        self._renewed_at = self._pick_at = 0.0
        self._needed_at = time.monotonic()

    def run(self) -> None:
        """If SQL fails, this raises. The runs are then called off, and the leases run out."""
        try:
            while not self._stopping.is_set():
                self._step(picking=True)
                if not self._held and time.monotonic() - self._needed_at > _LINGER_SECONDS:
                    return
            self._drain(self._held.values())
            deadline = time.monotonic() + DRAIN_SECONDS
            while self._held and time.monotonic() < deadline:
                self._step(picking=False)
            self._give_back(list(self._held.values()))
        finally:
            for link in self._links.values():
                link.close()
            for held in list(self._held.values()):
                self._forget(held)
            self._hosting.clear()

    def _step(self, *, picking: bool) -> None:
        if picking and time.monotonic() >= self._pick_at:
            self._pick()
        reports = self._collect()
        broken = [arbiter for arbiter, link in self._links.items() if link.broken]
        self._store(reports)
        for arbiter in broken:
            self._lose(arbiter)
        if self._held and time.monotonic() - self._renewed_at >= _RENEW_EVERY:
            self._renew()
        self._watch_sandboxes()
        self._hosting.tend()

    # Starting matches

    def _pick(self) -> None:
        now = time.monotonic()
        young = (h for h in self._held.values() if now - h.started_at < _RECENT_SECONDS)
        recent = Counter(held.lease.tournament for held in young)
        avoid = [arbiter for arbiter, until in self._avoided.items() if until > now]
        with self._database.read() as session:
            picked = self._picker.pick(session, self._held, recent, avoid, now)
        taken = []
        if picked.matches:
            with self._database.write() as session:
                # Another worker may just have sent one of these bots to another arbiter.
                if len(picked.arbiters) > 1:
                    picked = self._picker.pick(session, self._held, recent, avoid, now)
                taken = leases.take(session, picked.matches)
        self._addresses |= picked.arbiters
        if picked.queued or self._held:
            self._needed_at = now
        if picked.claim:
            self._make_way(*picked.claim)
        self._fetch_missing(picked.streams)
        # Looking costs more in a long queue of matches that cannot start, so it is done less.
        self._pick_at = time.monotonic() + max(_PICK_EVERY, 8 * (time.monotonic() - now))
        for lease in taken:
            self._metrics.queue_wait.observe(lease.waited)
            self._held[lease.match] = _Held(lease, now)
        for arbiter in {lease.arbiter for lease in taken}:
            self._start(arbiter, [self._held[t.match] for t in taken if t.arbiter == arbiter])

    def _start(self, arbiter: str, matches: list[_Held]) -> None:
        try:
            link = self._link(arbiter)
            link.send(start=[self._order(held) for held in matches])
        except UnavailableError as error:
            log.warning("%s", error)
            self._avoided[arbiter] = time.monotonic() + _AVOID_SECONDS
            self._give_back(matches)

    def _link(self, arbiter: str) -> ArbiterLink:
        if arbiter not in self._links:
            login = Login(self._addresses[arbiter], self._token.get())
            self._links[arbiter] = ArbiterLink(login, self._inbox)
        return self._links[arbiter]

    def _order(self, held: _Held) -> pb.Order:
        lease, players = held.lease, []
        for player in lease.players:
            sandbox = 0
            if player.hosted:
                sandbox = self._hosting.acquire(player.version, self._addresses[lease.arbiter])
                held.hosted.append(player.version)
            players.append(
                pb.Player(
                    version=player.version, name=player.name, house=player.house, sandbox=sandbox
                )
            )
        stretch = self._hosting.stretch(len(held.hosted))
        return pb.Order(
            match=lease.match,
            lease=lease.number,
            variant=lease.definition,
            scoring=lease.spec.scoring,
            target=lease.spec.target,
            played=lease.played,
            planned=lease.planned,
            move_time=lease.spec.move_time * stretch,
            mean_time=lease.spec.mean_time * stretch,
            gather_time=START_SECONDS * stretch if held.hosted else _GATHER_SECONDS,
            players=players,
        )

    def _make_way(self, tournament: int, claimed: Table) -> None:
        now = time.monotonic()
        self._drain(
            held
            for held in self._held.values()
            if held.lease.tournament != tournament
            and held.gathered
            and now - held.started_at > _SLICE_SECONDS
            and in_the_way(_table(held.lease), claimed)
        )

    def _fetch_missing(self, streams: dict[int, dict[str, int]]) -> None:
        """Have bots that a match is waiting for sent over from the arbiter where they idle."""
        moves: dict[str, dict[int, str]] = defaultdict(dict)
        for held in self._held.values():
            arbiter = held.lease.arbiter
            for player in _missing(held):
                elsewhere = [a for a in streams.get(player.version, {}) if a != arbiter]
                if not player.house and not player.hosted:
                    for other in elsewhere:
                        moves[other][player.version] = self._addresses[arbiter].target
            held.missing = []
        for other, redirect in moves.items():
            with contextlib.suppress(UnavailableError):
                self._link(other).send(redirect=redirect)

    # Results

    def _collect(self) -> list[tuple[_Held, pb.Report]]:
        """Reports gather for a while, so that commits are few, unless all is about to end."""
        found = []
        open_matches = set(self._held)
        deadline = time.monotonic() + (_COMMIT_EVERY if self._held else 0.05)
        while (left := deadline - time.monotonic()) > 0 or not self._inbox.empty():
            try:
                report = self._inbox.get(timeout=max(0, left))
            except queue.Empty:
                break
            held = self._held.get(report.match)
            if held is None or held.lease.number != report.lease:
                continue
            held.missing = list(report.missing)
            held.gathered = report.gathered
            if report.logs or report.ending:
                found.append((held, report))
            if report.ending:
                open_matches.discard(report.match)
                if not open_matches:
                    break
        return found

    def _store(self, reports: list[tuple[_Held, pb.Report]]) -> None:
        ended = [(held, report) for held, report in reports if report.ending]
        if any(held.hosted for held, _ in ended):
            # Before the result, so that whoever waits for a verdict finds the output there too.
            self._hosting.tend(now=True)
        lost = self._commit(
            [(h.lease, r) for h, r in reports if r.logs or r.ending == pb.ENDING_FINISHED]
        )
        self._abandon([held for held in self._held.values() if held.lease.match in lost])
        handed_back = []
        for held, report in ended:
            absent = [player for player in _missing(held) if player.hosted]
            if held.lease.match not in self._held:
                continue
            if report.ending == pb.ENDING_FINISHED:
                self._forget(held)
                for player in absent:
                    self._hosting.stop(player.version)
            elif report.ending == pb.ENDING_NOT_GATHERED and absent:
                self._fail_to_start(absent[0], f"It did not start within {START_SECONDS:.0f} s.")
            elif report.ending == pb.ENDING_FAILED:
                self._give_back([held], failed=True)
            else:
                handed_back.append(held)
        self._give_back(handed_back)
        if ended:
            self._pick_at = min(
                self._pick_at, time.monotonic() + (0.1 if len(self._held) > 8 else 0)
            )
            busy = {held.lease.tournament for held in self._held.values()}
            if any(held.lease.tournament not in busy for held, _ in ended):
                self._on_lull()

    def _commit(self, reports: list[tuple[Lease, pb.Report]]) -> set[int]:
        if not reports:
            return set()
        with self._metrics.commit.time(), self._database.write(shared=True) as session:
            lost = commits.commit(session, reports)
        for lease, report in reports:
            if lease.match not in lost:
                commits.count(self._metrics, lease, report)
                for position in report.missing if report.ending == pb.ENDING_FINISHED else ():
                    about = {**lease.about, "bot": lease.players[position].name}
                    log.info(
                        "The bot is absent, and the match's other games are walkovers.", extra=about
                    )
        return lost

    # Keeping and letting go

    def _renew(self) -> None:
        self._renewed_at = time.monotonic()
        with self._database.write() as session:
            kept = leases.renew(session, [held.lease for held in self._held.values()])
            paused = set(session.scalars(select(Tournament.id).filter_by(state="paused")))
        self._abandon([held for held in self._held.values() if held.lease.match not in kept])
        self._drain(held for held in self._held.values() if held.lease.tournament in paused)

    def _watch_sandboxes(self) -> None:
        hosted = {
            p: h for h in self._held.values() for p in h.lease.players if p.version in h.hosted
        }
        for player, held in hosted.items():
            if held.lease.match not in self._held or not (
                death := self._hosting.death(player.version)
            ):
                continue
            if held.gathered and not held.lease.is_trial:
                # Like any bot, it has its grace in which to come back.
                self._hosting.report(player.version, death)
                self._hosting.restart(player.version, self._addresses[held.lease.arbiter])
            else:
                self._fail_to_start(player, death)

    def _fail_to_start(self, player: Contender, reason: str) -> None:
        """An uploaded bot that cannot run loses its trial, or the matches that wait for it."""
        waiting = [
            held
            for held in self._held.values()
            if player in held.lease.players and (held.lease.is_trial or not held.gathered)
        ]
        self._hosting.stop(player.version)
        self._hosting.tend(now=True)
        self._hosting.report(player.version, reason)
        walkovers = []
        for lease in (held.lease for held in waiting):
            if lease.is_trial:
                with self._database.write() as session:
                    trials.fail(session, session.get_one(Tournament, lease.tournament), reason)
            else:
                walkovers.append((lease, commits.walkover(lease, lease.players.index(player))))
        self._commit(walkovers)
        self._abandon(waiting)
        self._on_lull()

    def _lose(self, arbiter: str) -> None:
        self._links.pop(arbiter).close()
        self._avoided[arbiter] = time.monotonic() + _AVOID_SECONDS
        matches = [held for held in self._held.values() if held.lease.arbiter == arbiter]
        for held in matches[:10]:
            log.info(
                "The arbiter is gone. Games in flight are dealt again.", extra=held.lease.about
            )
        self._give_back(matches)

    def _give_back(self, matches: list[_Held], *, failed: bool = False) -> None:
        if matches:
            self._abandon(matches)
            with self._database.write() as session:
                leases.give_back(session, [held.lease for held in matches], failed=failed)

    def _abandon(self, matches: list[_Held]) -> None:
        self._tell("cancel", matches)
        for held in matches:
            self._forget(held)

    def _drain(self, matches: Iterable[_Held]) -> None:
        self._tell("drain", list(matches))

    def _tell(self, order: str, matches: list[_Held]) -> None:
        for arbiter, link in self._links.items():
            if ids := [held.lease.match for held in matches if held.lease.arbiter == arbiter]:
                link.send(**{order: ids})

    def _forget(self, held: _Held) -> None:
        if self._held.pop(held.lease.match, None):
            for version in held.hosted:
                self._hosting.release(version)


def _missing(held: _Held) -> list[Contender]:
    return [held.lease.players[position] for position in held.missing]


def _table(lease: Lease) -> Table:
    remote = tuple(p.version for p in lease.players if not (p.house or p.hosted))
    return Table(lease.match, remote, hosted=tuple(p.version for p in lease.players if p.hosted))
