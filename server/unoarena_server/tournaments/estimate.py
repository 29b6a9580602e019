"""How long a tournament would take, from measured speeds."""

import os
import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena import Game, Variant, records
from unoarena.bots import Random
from unoarena_server.store.models import Tournament
from unoarena_server.tournaments.creation import Plan
from unoarena_server.tournaments.model import TournamentSpec

# Decisions a second, for an arena that has not yet shown better.
_MODEST_RATE = 10_000.0
_SAMPLE_GAMES = 30
_SAMPLE_SECONDS = 0.2


def estimate(session: Session, plan: Plan) -> records.Estimate:
    entered = plan.entries.entered
    paces = {
        e.name: e.version.seconds / e.version.decisions for e in entered if e.version.decisions
    }
    lengths = [_decisions_a_game(variant, plan.spec) for variant in plan.variants]
    decisions = plan.size.games * sum(lengths) / len(lengths)
    each = decisions / max(1, len(entered))
    slowest = max(paces, key=paces.__getitem__, default="")
    hosted = sum(paces.get(entry.name, 0.0) for entry in entered if entry.version.hosted)
    # Bots think side by side, so the longest of these decides: the arena's own work, the slowest
    # bot's, and that of the hosted bots on the cores that they share.
    seconds = max(
        decisions / _best_rate(session),
        each * paces.get(slowest, 0.0),
        each * hosted / (os.cpu_count() or 1),
    )
    return records.Estimate(
        entrants=len(entered),
        matches=plan.size.matches,
        games=plan.size.games,
        seconds=seconds,
        slowest=slowest,
        slowest_seconds=paces.get(slowest, 0.0),
        unmeasured=tuple(entry.name for entry in entered if entry.name not in paces),
    )


def _decisions_a_game(variant: Variant, spec: TournamentSpec) -> float:
    bot, games, decisions = Random(), 0, 0
    stop = time.monotonic() + _SAMPLE_SECONDS
    while games < _SAMPLE_GAMES and (not games or time.monotonic() < stop):
        game = Game(variant, spec.seats, seed=games, scoring=spec.scoring, target=spec.target)
        games += 1
        while not game.over:
            game.apply(bot.decide(game.view(game.seat)))
            decisions += 1
    return decisions / games


def _best_rate(session: Session) -> float:
    finished = select(Tournament).filter_by(kind="tournament", state="finished")
    rates = [
        each.decisions / max(1.0, (each.finished_at - each.started_at).total_seconds())
        for each in session.scalars(finished.order_by(Tournament.id.desc()).limit(20))
        if each.started_at and each.finished_at
    ]
    return max([_MODEST_RATE, *rates])
