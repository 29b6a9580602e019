"""Taking matches on: leasing them, ordering them from an arbiter, and bringing their bots there."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Mapping

from unoarena.errors import UnavailableError
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.store.database import Database
from unoarena_workers.matches import leases
from unoarena_workers.matches.arbiters import Arbiters
from unoarena_workers.matches.hosting import START_SECONDS, Hosting
from unoarena_workers.matches.leased import LeasedMatch, LeasedMatches
from unoarena_workers.matches.leases import Lease
from unoarena_workers.matches.picking import Picked, Picker
from unoarena_workers.matches.placement import Lineup, in_the_way

log = logging.getLogger(__name__)

_LOOK_EVERY = 0.25
_GATHER_SECONDS = 5.0
_RECENT_SECONDS = 3.0
# The least that a match runs before it makes way for a tournament that has been kept waiting.
_SLICE_SECONDS = 3.0
# Looking costs more in a long queue of matches that cannot start, so it is then done less.
_SHARE_OF_TIME = 0.1


class Dispatcher:
    def __init__(
        self, database: Database, arbiters: Arbiters, leased: LeasedMatches, hosting: Hosting
    ) -> None:
        self.queued = True
        """Whether anything was queued at the last look."""
        self._database = database
        self._arbiters = arbiters
        self._leased = leased
        self._hosting = hosting
        self._picker = Picker(hosting.fits, hosting.is_able)
        self._due_at = self._not_before = 0.0

    def hurry(self) -> None:
        """Matches have ended, so others may be able to start."""
        self._due_at = 0.0

    def look(self) -> None:
        now = time.monotonic()
        if now < self._due_at or (now < self._not_before and self._leased):
            return
        began = time.thread_time()
        picked, taken = self._lease(now)
        self._due_at = now + max(_LOOK_EVERY, (cost := time.thread_time() - began) / _SHARE_OF_TIME)
        self._not_before = now + cost / _SHARE_OF_TIME
        self.queued = picked.queued
        by_arbiter = defaultdict(list)
        for lease in taken:
            by_arbiter[lease.arbiter].append(self._leased.add(lease, now))
        for arbiter, matches in by_arbiter.items():
            self._start(arbiter, matches)
        if picked.claim:
            self._make_way(*picked.claim, now)
        self._fetch_missing(picked.streams)

    def _lease(self, now: float) -> tuple[Picked, list[Lease]]:
        young = (held for held in self._leased if now - held.started_at < _RECENT_SECONDS)
        recent = Counter(held.lease.tournament for held in young)
        own = self._leased.by_match
        with self._database.read() as session:
            arbiters = self._arbiters.usable(session)
            picked = self._picker.pick(session, arbiters, own, recent, now)
        if not picked.matches:
            return picked, []
        with self._database.write() as session:
            # Another worker may just have sent one of these bots to another arbiter.
            if len(arbiters) > 1:
                picked = self._picker.pick(session, arbiters, own, recent, now)
            taken = leases.take(session, picked.matches)
        return picked, taken

    def _start(self, arbiter: str, matches: list[LeasedMatch]) -> None:
        ready = []
        if self._arbiters.reach(arbiter):
            ready = [order for held in matches if (order := self._order(held))]
            self._arbiters.start(arbiter, ready)
        started = {order.match for order in ready}
        self._leased.give_back(held for held in matches if held.lease.match not in started)

    def _order(self, held: LeasedMatch) -> pb.Order | None:
        """None if its uploaded bots cannot be started just now."""
        lease, players = held.lease, []
        for player in lease.players:
            entry = pb.Player(version=player.version, name=player.name, house=player.house)
            if player.hosted:
                try:
                    address = self._arbiters.addresses[lease.arbiter]
                    entry.sandbox = self._hosting.acquire(player.version, address)
                except UnavailableError as error:
                    log.warning("%s", error, extra={**lease.about, "bot": player.name})
                    return None
                held.hosted.append(player.version)
            players.append(entry)
        return pb.Order(
            match=lease.match,
            lease=lease.number,
            variant=lease.definition,
            scoring=lease.spec.scoring,
            target=lease.spec.target,
            played=lease.played,
            planned=lease.planned,
            move_time=lease.spec.move_time,
            mean_time=lease.spec.mean_time,
            gather_time=START_SECONDS if held.hosted else _GATHER_SECONDS,
            players=players,
        )

    def _make_way(self, tournament: int, claimed: Lineup, now: float) -> None:
        self._leased.drain(
            held
            for held in self._leased
            if held.lease.tournament != tournament
            and held.gathered
            and now - held.started_at > _SLICE_SECONDS
            and in_the_way(_lineup(held.lease), claimed)
        )

    def _fetch_missing(self, streams: Mapping[int, Mapping[str, int]]) -> None:
        """Have bots that a match is waiting for sent over from the arbiter where they idle."""
        moves: dict[str, dict[int, str]] = defaultdict(dict)
        for held in self._leased:
            wanted_at = held.lease.arbiter
            for player in held.missing if held.gathered else held.lease.players:
                found_at = streams.get(player.version, {})
                if player.dials_in and wanted_at not in found_at:
                    for arbiter in found_at:
                        moves[arbiter][player.version] = wanted_at
            held.missing = []
        for arbiter, destinations in moves.items():
            self._arbiters.redirect(arbiter, destinations)


def _lineup(lease: Lease) -> Lineup:
    remote = tuple(player.version for player in lease.players if player.dials_in)
    return Lineup(lease.match, remote, hosted=tuple(p.version for p in lease.players if p.hosted))
