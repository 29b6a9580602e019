"""A made-up past, to measure an arena that has been in use for long."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from unoarena._core.game_log import GameLog
from unoarena._core.states import MatchState, TournamentState
from unoarena.errors import InvalidInputError
from unoarena.rules import Game, get_variant
from unoarena_server.bots import registry as stored_bots
from unoarena_server.ratings import pools, refit
from unoarena_server.store import models
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import TournamentKind
from unoarena_server.store.variants import store_variant
from unoarena_server.tournaments import formats
from unoarena_server.tournaments.formats.pairings import Entrant, Pairing, PairingResult
from unoarena_server.tournaments.lifecycle import standings
from unoarena_server.tournaments.spec import Stage, TournamentSpec

_VARIANTS = ("wilderness", "zelda", "mario-kart")
_DECISIONS_A_SEAT = 25
_SECONDS_A_DECISION = 0.0004


def fill(database: Database, bots: int, games: int) -> None:
    """Add finished tournaments among `bots` bots until a migrated database holds `games` games.

    They are `past-league` (everybody against everybody), `past-cup` (a knockout), and then
    `past-week-1` and so on (small groups). Winners are drawn by lot. The logs are a few real
    ones used again and again, so they have a real size but do not verify against their matches.
    """
    if bots < 2:
        raise InvalidInputError(f"A history needs at least 2 bots, not {bots}.")
    logs = {name: [_log(name, seed) for seed in range(8)] for name in _VARIANTS}
    with database.write() as session:
        versions = [_version(session, number).id for number in range(1, bots + 1)]
        for name in _VARIANTS:
            store_variant(session, get_variant(name))
        missing = games - (session.scalar(select(func.count()).select_from(models.Game)) or 0)
        taken = set(session.scalars(select(models.Tournament.name)))
    for spec in _calendar(bots):
        if missing <= 0:
            return
        if spec.name in taken:
            continue
        with database.write() as session:
            # Building the rows can outlast the time that a frozen writer is given.
            if not database.is_sqlite:
                session.connection().exec_driver_sql(
                    "SET LOCAL idle_in_transaction_session_timeout = 0"
                )
            tournament = _Invention(session, spec, versions, logs, missing).play()
            stale = refit.stale_pools(session)
        missing -= tournament.games
        standings.refresh(database, tournament.id)
        refit.refit(database, stale, settled=True)


def _calendar(bots: int) -> Iterator[TournamentSpec]:
    def spec(name: str, variants: tuple[str, ...], stage: Stage) -> TournamentSpec:
        return TournamentSpec(f"past-{name}", variants, (stage,), stage.games, everyone=True)

    yield spec("league", _VARIANTS[:1], Stage("league", "round-robin", 4))
    yield spec("cup", _VARIANTS, Stage("cup", "knockout", 11))
    for week in itertools.count(1):
        groups = Stage("groups", "round-robin", 20, groups=max(1, bots // 5))
        yield spec(f"week-{week}", _VARIANTS, groups)


def _log(variant: str, seed: int) -> bytes:
    game = Game(variant, 2, seed=seed)
    while not game.over:
        game.apply(game.legal_actions()[0])
    return GameLog.from_game(game, ["past-1/bot@1", "past-2/bot@1"], "1-1").to_bytes()


def _version(session: Session, number: int) -> models.Version:
    name = f"past-{number}"
    bot = stored_bots.lookup(session, f"{name}/bot")
    if bot is None:
        owner = models.Account(name=name, role="author", max_bots=1, max_uploads=0)
        session.add(owner)
        session.flush()
        bot = models.Bot(name=f"{name}/bot", owner_id=owner.id)
        session.add(bot)
        session.flush()
        stored_bots.choose(session, bot, stored_bots.add_version(session, bot, "1", hosted=False))
    return stored_bots.find_version(session, bot, 1)


class _Invention:
    """One tournament, paired by its real format, and cut short at `most` games."""

    def __init__(
        self,
        session: Session,
        spec: TournamentSpec,
        versions: Sequence[int],
        logs: dict[str, list[bytes]],
        most: int,
    ) -> None:
        self._session, self._spec, self._logs, self._most = session, spec, logs, most
        self._rng = random.Random(spec.name)
        self._pools = {v: pools.pool_id(session, v, 2, "round", 0) for v in spec.variants}
        self._ids = itertools.count((session.scalar(select(func.max(models.Match.id))) or 0) + 1)
        self._rows: dict[type[models.Base], list[dict[str, Any]]] = {
            table: [] for table in (models.Match, models.Player, models.Game)
        }
        self._wins: list[tuple[int, Sequence[int], Sequence[int]]] = []
        self._row = models.Tournament(
            name=spec.name,
            kind=TournamentKind.TOURNAMENT,
            state=TournamentState.FINISHED,
            spec=spec.to_json(),
        )
        session.add(self._row)
        session.flush()
        order = self._rng.sample(versions, len(versions))
        seeded = [session.get_one(models.Version, each) for each in order]
        entrants = [
            models.Entrant(tournament_id=self._row.id, bot_id=each.bot_id, version_id=each.id)
            for each in seeded
        ]
        session.add_all(entrants)
        session.flush()
        self._versions = {row.id: each for row, each in zip(entrants, seeded, strict=True)}
        self._strength = {
            key: 10 ** random.Random(each.id).gauss(0, 0.2) for key, each in self._versions.items()
        }

    def play(self) -> models.Tournament:
        row, stage = self._row, self._spec.stages[0]
        entrants = [Entrant(key, str(key)) for key in self._versions]
        history: list[list[PairingResult]] = []
        while self._room() and (tables := formats.pair(stage, 2, entrants, history, row.id)):
            leg = models.Leg(tournament_id=row.id, stage=0, number=len(history) + 1, unqueued=0)
            leg.tables = [[table.group, *table.entrants] for table in tables]
            self._session.add(leg)
            self._session.flush()
            history.append([self._table(leg.id, *each) for each in enumerate(tables)])
        for table, rows in self._rows.items():
            self._session.connection().execute(insert(table), rows)
        pools.add_wins(self._session, self._wins)
        row.seeds = [list(self._versions)]
        row.games = row.planned_games = len(self._rows[models.Game])
        row.decisions = 2 * _DECISIONS_A_SEAT * row.games
        row.finished_at = utc_now()
        row.started_at = row.finished_at - timedelta(minutes=2)
        return row

    def _room(self) -> int:
        return self._most - len(self._rows[models.Game])

    def _table(self, leg: int, index: int, table: Pairing) -> PairingResult:
        wins: Counter[int] = Counter()
        for variant in self._spec.variants:
            count = min(self._spec.games, self._room())
            if count and len(table.entrants) > 1:
                wins += self._match(leg, index, table.entrants, variant, count)
        return PairingResult(
            table, tuple(wins[at] for at in range(len(table.entrants))), wins.total()
        )

    def _match(
        self, leg: int, index: int, entrants: Sequence[int], variant: str, count: int
    ) -> Counter[int]:
        key, pool, logs = next(self._ids), self._pools[variant], self._logs[variant]
        winners = self._rng.choices((0, 1), [self._strength[each] for each in entrants], k=count)
        wins = Counter(winners)
        place = {"tournament_id": self._row.id, "leg_id": leg, "table_index": index}
        course = {"state": MatchState.FINISHED, "rated": True, "planned": count, "played": count}
        self._rows[models.Match].append({"id": key, "pool_id": pool, **place, **course})
        self._rows[models.Game] += [
            {"match_id": key, "number": number, "winner": winner, "log": logs[number % len(logs)]}
            for number, winner in enumerate(winners, 1)
        ]
        decisions = count * _DECISIONS_A_SEAT
        seconds = decisions * _SECONDS_A_DECISION
        for at, entrant in enumerate(entrants):
            version = self._versions[entrant]
            version.decisions += decisions
            version.seconds += seconds
            seat = {"match_id": key, "position": at, "entrant_id": entrant, "wins": wins[at]}
            clock = {"decisions": decisions, "seconds": seconds, "slowest": 9 * _SECONDS_A_DECISION}
            self._rows[models.Player].append({**seat, **clock, "version_id": version.id})
        self._wins.append((pool, [self._versions[e].id for e in entrants], [wins[0], wins[1]]))
        return wins
