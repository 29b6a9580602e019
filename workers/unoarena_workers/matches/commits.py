"""Storing an arbiter's reports. Logs and counts go in together, so a game counts exactly once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Update, bindparam, case, insert, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState
from unoarena._core.text import printable
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.ratings import pools
from unoarena_server.runtime.metrics import WorkerMetrics, variant_label
from unoarena_server.store.clock import database_time
from unoarena_server.store.models import Game, Match, Player, Strike, Tournament, Version
from unoarena_server.tournaments.lifecycle.queueing import play_on_after_walkovers
from unoarena_workers.matches.leases import Lease, held

# Built once: making a statement costs more than running it.
_ADVANCE = (
    update(Match)
    .where(Match.id == bindparam("match"), Match.lease == bindparam("number"))
    .where(Match.state == MatchState.RUNNING, Match.played == bindparam("before"))
    .values(
        played=bindparam("after"), walkovers=bindparam("left"), state=bindparam("then"), failures=0
    )
)
_ADD_TO_PLAYER = (
    update(Player)
    .where(Player.match_id == bindparam("match"), Player.position == bindparam("at"))
    .values(
        wins=Player.wins + bindparam("won"),
        strikes=Player.strikes + bindparam("struck"),
        forfeits=Player.forfeits + bindparam("forfeited"),
        decisions=Player.decisions + bindparam("made"),
        seconds=Player.seconds + bindparam("taken"),
        slowest=case(
            (Player.slowest < bindparam("longest"), bindparam("longest")), else_=Player.slowest
        ),
        absent=bindparam("gone"),
    )
)


def _adding(model: type[Version | Tournament], *columns: str) -> Update:
    sums = {name: getattr(model, name) + bindparam(f"more_{name}") for name in columns}
    return update(model).where(model.id == bindparam("key")).values(sums)


_ADD_TO_VERSION = _adding(Version, "decisions", "seconds", "strikes")
_ADD_TO_TOURNAMENT = _adding(Tournament, "games", "decisions", "walkovers", "revision").values(
    progressed_at=database_time()
)


def walkovers(lease: Lease, report: pb.Report) -> int:
    """A ladder gives none: the match just ends short."""
    finished = report.ending == pb.ENDING_FINISHED and not lease.spec.is_ladder
    return lease.planned - (report.first - 1 + len(report.logs)) if finished else 0


def walkover(lease: Lease, absent: int) -> pb.Report:
    """The report of a match that never began, because the bot at one position could not."""
    zeros = [0] * len(lease.players)
    return pb.Report(
        first=lease.played + 1,
        ending=pb.ENDING_FINISHED,
        missing=[absent],
        decisions=zeros,
        seconds=zeros,
        slowest=zeros,
    )


def needs_a_turn(reports: Sequence[tuple[Lease, pb.Report]]) -> bool:
    """Whether committing these may queue new matches, which a shared writer must not do."""
    return any(len(lease.players) > 2 and walkovers(lease, report) for lease, report in reports)


def commit(session: Session, reports: Sequence[tuple[Lease, pb.Report]]) -> set[int]:
    """Store the reports whose leases still hold, and return the matches whose leases do not."""
    connection = session.connection()
    lost = set()
    games: list[dict[str, Any]] = []
    players: list[dict[str, Any]] = []
    strikes: list[dict[str, Any]] = []
    rated = []
    missed: dict[int, dict[int, int]] = defaultdict(dict)
    versions: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(int))
    tournaments: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(int))
    for lease, report in sorted(reports, key=lambda pair: (pair[0].match, pair[1].first)):
        finished, left = report.ending == pb.ENDING_FINISHED, walkovers(lease, report)
        step = {"match": lease.match, "number": lease.number, "before": report.first - 1}
        step |= {"after": report.first - 1 + len(report.logs), "left": left}
        then = {"then": MatchState.FINISHED if finished else MatchState.RUNNING}
        if connection.execute(_ADVANCE, {**step, **then}).rowcount != 1:
            lost.add(lease.match)
            continue
        if left and len(lease.players) > 2:
            missed[lease.tournament][lease.match] = left
        games += [
            {"match_id": lease.match, "number": number, "winner": winner, "log": log}
            for number, (winner, log) in enumerate(
                zip(report.winners, report.logs, strict=True), report.first
            )
        ]
        strikes += [_strike_row(lease, strike) for strike in report.strikes]
        wins = Counter(report.winners)
        for at, player in enumerate(lease.players):
            own = [strike for strike in report.strikes if strike.position == at]
            made, taken = report.decisions[at], report.seconds[at]
            players.append(
                {
                    "match": lease.match,
                    "at": at,
                    "won": wins[at],
                    "struck": len(own),
                    "forfeited": sum(strike.forfeit for strike in own),
                    "made": made,
                    "taken": taken,
                    "longest": report.slowest[at],
                    "gone": finished and at in report.missing,
                }
            )
            # Anyone may sit down against a bot, and must not change its figures by that.
            if not lease.is_sitting:
                _add(versions[player.version], decisions=made, seconds=taken, strikes=len(own))
        totals = {"games": len(report.logs), "decisions": sum(report.decisions), "walkovers": left}
        _add(tournaments[lease.tournament], **totals, revision=1)
        if lease.rated:
            ids = [player.version for player in lease.players]
            rated.append((lease.pool, ids, [wins[at] for at in range(len(ids))]))

    for statement, rows in (
        (insert(Game), games),
        (_ADD_TO_PLAYER, players),
        (insert(Strike), strikes),
    ):
        if rows:
            connection.execute(statement, rows)
    pools.add_wins(session, rated)
    _increase(connection, _ADD_TO_VERSION, versions)
    _increase(connection, _ADD_TO_TOURNAMENT, tournaments)
    for tournament, by_match in missed.items():
        play_on_after_walkovers(session, tournament, by_match)
    return lost


def store_grace(session: Session, lease: Lease, away: Sequence[float]) -> None:
    """Keep how much of its grace each player has used, if the lease still holds."""
    if session.scalar(select(Match.id).where(held([lease])).with_for_update()):
        for position, seconds in enumerate(away):
            own = update(Player).filter_by(match_id=lease.match, position=position)
            session.connection().execute(own.values(away=seconds))


def count(metrics: WorkerMetrics, lease: Lease, report: pb.Report) -> None:
    """Call once the report's transaction has committed."""
    variant = variant_label(lease.variant_key)
    metrics.games.labels(variant).inc(len(report.logs))
    metrics.decisions.labels(variant).inc(sum(report.decisions))
    metrics.walkovers.inc(walkovers(lease, report))
    for strike in report.strikes:
        metrics.strikes.labels(strike.reason).inc()
        if strike.forfeit:
            metrics.forfeits.labels(strike.reason).inc()


def _strike_row(lease: Lease, strike: pb.Strike) -> dict[str, Any]:
    return {
        "match_id": lease.match,
        "version_id": lease.players[strike.position].version,
        "detail": printable(strike.detail),
        **{
            name: getattr(strike, name)
            for name in ("game", "seat", "move", "reason", "seconds", "forfeit")
        },
    }


def _add(totals: dict[str, float], **amounts: float) -> None:
    for name, amount in amounts.items():
        totals[name] += amount


def _increase(connection: Connection, adding: Update, amounts: dict[int, dict[str, float]]) -> None:
    rows = [
        {"key": key, **{f"more_{name}": amount for name, amount in amounts[key].items()}}
        for key in sorted(amounts)
    ]
    if rows:
        connection.execute(adding, rows)
