"""One task's matches: leasing them, ordering them from an arbiter, and seeing them through."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from unoarena.errors import LimitError, UnavailableError
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.runtime import processes
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.store.database import Database
from unoarena_workers.matches import dispatch, leases
from unoarena_workers.matches.arbiters import Arbiters
from unoarena_workers.matches.connections import Connections
from unoarena_workers.matches.hosting import START_SECONDS, Hosting, SandboxKey
from unoarena_workers.matches.leased import LeasedMatch, LeasedMatches
from unoarena_workers.matches.leases import Lease
from unoarena_workers.matches.reports import ReportHandler

log = logging.getLogger(__name__)

_GATHER_SECONDS = 5.0
_RENEW_EVERY = 1.0


class Bundle:
    """Used by one thread at a time. It is true while it holds a lease."""

    def __init__(
        self, database: Database, arbiters: Arbiters, hosting: Hosting, metrics: WorkerMetrics
    ) -> None:
        self._database = database
        self._arbiters = arbiters
        self._hosting = hosting
        self._connections = Connections(arbiters, hosting.busy)
        self._leased = LeasedMatches(database, self._connections, hosting, metrics)
        self._reports = ReportHandler(database, self._connections, self._leased, hosting)
        self._renewed_at = time.monotonic()

    def __bool__(self) -> bool:
        return bool(self._leased) or self._leased.owes

    @property
    def games(self) -> int:
        """How many it has committed."""
        return self._leased.games

    @property
    def made_progress(self) -> bool:
        return bool(self._leased.games or self._leased.finished)

    @property
    def has_uploads(self) -> bool:
        return any(held.hosted for held in self._leased)

    @property
    def is_sitting(self) -> bool:
        return any(held.lease.is_sitting for held in self._leased)

    def start(self, matches: Sequence[int]) -> Lease | None:
        """Return one of the leases that it took, if it took any."""
        with self._database.read() as session:
            usable = self._arbiters.usable(session)
            placed = [each for each in dispatch.placements(session, matches) if each[1] in usable]
        wanted = {
            lineup.match: [SandboxKey(v, self._arbiters.address(at)) for v in lineup.hosted]
            for lineup, at in placed
            if not lineup.hosted or self._hosting.prepare(lineup)
        }
        playable = self._hosting.with_room(wanted, sitting=any(each.person for each, _ in placed))
        with self._database.write(shared=True) as session:
            taken = leases.take(session, playable)
            dispatch.unsend(session, set(matches) - set(playable))
        by_arbiter = defaultdict(list)
        for lease in taken:
            by_arbiter[lease.arbiter].append(self._leased.add(lease))
        for arbiter, held in by_arbiter.items():
            self._order_from(arbiter, held)
        self._fetch_missing()
        return next(iter(taken), None)

    def step(self, seconds: float) -> None:
        """Wait this long for reports, or until every match has ended, and act on them."""
        self._leased.settle()
        self._reports.gather(seconds)
        self._renew()
        self._fetch_missing()

    def watch_sandboxes(self) -> None:
        self._reports.watch_sandboxes()

    def wind_down(self, *, even_ungathered: bool = False) -> None:
        """Have no more games dealt. A match whose bots are yet to come still gets its first."""
        self._leased.drain(held for held in self._leased if held.gathered or even_ungathered)

    def give_back(self) -> None:
        self._leased.give_back(self._leased)

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def called_off_on_error(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError:
            # Games that cannot be stored are not worth playing, and no bot's clock must run.
            self._connections.close()
            self._leased.suspend()
            raise
        except Exception:
            # If the bug prevents this too, the leases run out.
            with suppress(Exception):
                self._leased.give_back(self._leased, failed=True)
            self._leased.write_off()
            raise

    def _renew(self) -> None:
        if self._leased and time.monotonic() - self._renewed_at >= _RENEW_EVERY:
            self._renewed_at = time.monotonic()
            self._leased.renew()

    def _order_from(self, arbiter: str, matches: list[LeasedMatch]) -> None:
        orders = []
        for held in matches if self._connections.reach(arbiter) else ():
            if held in self._leased and (order := self._order(held)):
                orders.append(order)
            # On a busy machine, starting many sandboxes can outlast a lease.
            self._renew()
        orders = [order for order in orders if order.match in self._leased.by_match]
        self._connections.start(arbiter, orders)
        started = {order.match for order in orders}
        self._leased.give_back(held for held in matches if held.lease.match not in started)

    def _order(self, held: LeasedMatch) -> pb.Order | None:
        """None if its uploaded bots cannot be started just now."""
        lease = held.lease
        players: list[pb.Player] = []
        for player in lease.players:
            entry = pb.Player(version=player.version, name=player.name, house=player.house)
            entry.decisions, entry.seconds = player.decisions, player.seconds
            entry.away, entry.person = player.away, player.person
            if player in held.hosted:
                entry.sandbox = players[lease.players.index(player)].sandbox
            elif player.hosted:
                key = SandboxKey(player.version, self._arbiters.address(lease.arbiter))
                try:
                    entry.sandbox = self._hosting.acquire(key, sitting=lease.is_sitting)
                except LimitError:
                    return None
                except UnavailableError as error:
                    log.warning("%s", error, extra={**lease.about, "bot": player.name})
                    return None
                held.hosted[player] = key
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
            gather_time=START_SECONDS if held.hosted or lease.is_sitting else _GATHER_SECONDS,
            person_time=lease.spec.show_up_time,
            players=players,
        )

    def _fetch_missing(self) -> None:
        """Have bots that a match is waiting for sent over from the arbiter where they idle."""
        wanted: dict[int, str] = {}
        for held in self._leased:
            for player in held.missing if held.gathered else held.lease.players:
                if player.dials_in:
                    wanted[player.version] = held.lease.arbiter
            held.missing = []
        if not wanted:
            return
        with self._database.read() as session:
            usable = self._arbiters.usable(session)
            streams = processes.presence(session, usable) if len(usable) > 1 else {}
        moves: dict[str, dict[int, str]] = defaultdict(dict)
        for version, wanted_at in wanted.items():
            if wanted_at not in (found_at := streams.get(version, {})):
                for arbiter in found_at:
                    moves[arbiter][version] = wanted_at
        for arbiter, destinations in moves.items():
            self._connections.redirect(arbiter, destinations)
