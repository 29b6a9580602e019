"""How long a tournament would take, from measured speeds."""

import math
from datetime import datetime
from statistics import fmean

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena import Game, Variant, records
from unoarena._core.cores import usable_cores
from unoarena._core.states import TournamentState
from unoarena.bots import Random
from unoarena.errors import InvalidInputError
from unoarena_server.runtime import processes
from unoarena_server.store.lists import among
from unoarena_server.store.models import Match, Player, Pool, Tournament, TournamentKind
from unoarena_server.tournaments.formats import FORMATS
from unoarena_server.tournaments.formats.size import Size, stage_sizes
from unoarena_server.tournaments.lifecycle.creation import Plan
from unoarena_server.tournaments.lifecycle.entries import Entry
from unoarena_server.tournaments.spec import Stage, TournamentSpec
from unoarena_server.tournaments.timetable import next_run

# Decisions a second, for an arena that has not yet shown better.
_MODEST_RATE = 10_000.0
_SECONDS_TO_PAIR = 1.5
_RUNS_SHOWN = 5
_SAMPLE_MATCHES = 2000
_SAMPLE_GAMES = 100
_SAMPLE_DECISIONS = 20_000


def estimate(session: Session, plan: Plan) -> records.Estimate:
    """For the bots that would be entered now."""
    spec, entries = plan.spec, plan.entries
    try:
        stages = (
            []
            if spec.is_ladder
            else list(stage_sizes(spec, entries.competitors, entries.yardsticks))
        )
    except InvalidInputError:
        # The plan allows too few only while more may come.
        stages = []
    share = _SAMPLE_DECISIONS // len(plan.variants)
    length = fmean(
        _measured_length(session, variant, plan) or _sampled_length(variant, spec, share)
        for variant in plan.variants
    )
    rate = _best_rate(session)
    cores = usable_cores() * max(1, len(processes.alive(session, "worker")))
    seconds = 0.0
    for stage, entrants, matches in stages:
        decisions = matches * stage.games * length
        players = entrants + (0 if stage.format == "knockout" else entries.yardsticks)
        legs = FORMATS[stage.format].count_legs(stage, spec.seats, players)
        thinking = _thinking(stage, spec.seats, players, entries.entered, cores)
        seconds += legs * _SECONDS_TO_PAIR + decisions * max(1 / rate, thinking)
    size = Size(sum(m for _, _, m in stages), sum(m * stage.games for stage, _, m in stages))
    if spec.is_ladder and (size := plan.size).games:
        thinking = _thinking(
            spec.stages[0], spec.seats, len(entries.entered), entries.entered, cores
        )
        seconds = 3 * _SECONDS_TO_PAIR + size.games * length * max(1 / rate, thinking)
    slowest = max((e for e in entries.entered if e.version.decisions), key=_pace, default=None)
    return records.Estimate(
        entrants=len(entries.entered),
        matches=size.matches,
        games=size.games,
        seconds=seconds,
        slowest=slowest.name if slowest else "",
        slowest_seconds=_pace(slowest) if slowest else 0.0,
        unmeasured=tuple(entry.name for entry in entries.entered if not entry.version.decisions),
        left_out=tuple(entries.left_out),
        starts=_starts(plan),
        entry_deadline=spec.entry_deadline,
        timezone=spec.timezone,
        ladder=spec.is_ladder,
    )


def _starts(plan: Plan) -> tuple[datetime, ...]:
    starts = [plan.due_at]
    while plan.spec.schedule and len(starts) < _RUNS_SHOWN:
        starts.append(next_run(plan.spec.schedule, plan.spec.timezone, starts[-1]))
    return tuple(starts)


def _pace(entry: Entry) -> float:
    return entry.version.seconds / max(1, entry.version.decisions)


def _thinking(stage: Stage, seats: int, players: int, entered: list[Entry], cores: int) -> float:
    """The bots' seconds for each decision of a stage.

    They think side by side, so the longer of two decides: the busiest bot's time, and that of
    the uploads on the cores that they share. Any bot is taken to reach any stage.
    """
    challengers = len(stage.challengers) or 1
    busiest = uploads = 0.0
    for entry in entered:
        share = 1 / players
        if stage.format == "gauntlet":
            challenges = not {entry.name, entry.bot.name}.isdisjoint(stage.challengers)
            field = (seats - 1) / max(1, players - challengers)
            share = (1 / challengers if challenges else field) / seats
        uploads += share * _pace(entry) * entry.version.hosted * players / len(entered)
        if stage.format == "knockout":
            # One that goes all the way has a seat in every leg.
            tables = math.ceil((players - 1) / (seats - 1))
            share = FORMATS[stage.format].count_legs(stage, seats, players) / tables / seats
        busiest = max(busiest, share * _pace(entry))
    return max(busiest, uploads / cores)


def _measured_length(session: Session, variant: Variant, plan: Plan) -> float | None:
    """The decisions in a game, where the entrants have played enough of this kind."""
    spec = plan.spec
    query = select(Player.decisions, Match.played).select_from(Player).join(Match).join(Pool)
    query = query.where(
        among(Player.version_id, [e.version.id for e in plan.entries.entered if e.bot.owner_id]),
        Match.played > 0,
        Pool.variant == variant.key,
        Pool.seats == spec.seats,
        Pool.scoring == spec.scoring,
        Pool.target.in_((0, spec.target)),
    )
    rows = session.execute(query.limit(_SAMPLE_MATCHES)).all()
    decisions, games = (sum(row[column] for row in rows) for column in (0, 1))
    return spec.seats * decisions / games if games >= _SAMPLE_GAMES else None


def _sampled_length(variant: Variant, spec: TournamentSpec, most: int) -> float:
    """The decisions in a game of `random` bots. The sample is smaller when games are long."""
    bot, games, decisions = Random(), 0, 0
    bot.rng.seed(0)
    while games < _SAMPLE_GAMES and decisions < most:
        game = Game(variant, spec.seats, seed=games, scoring=spec.scoring, target=spec.target)
        games += 1
        while not game.over and decisions < most + _SAMPLE_DECISIONS:
            game.apply(bot.decide(game.view(game.seat)))
            decisions += 1
    return decisions / games


def _best_rate(session: Session) -> float:
    finished = select(Tournament).filter_by(
        kind=TournamentKind.TOURNAMENT, state=TournamentState.FINISHED
    )
    rates = [
        each.decisions / max(1.0, (each.finished_at - each.started_at).total_seconds())
        for each in session.scalars(finished.order_by(Tournament.id.desc()).limit(20))
        if each.started_at and each.finished_at
    ]
    return max([_MODEST_RATE, *rates])
