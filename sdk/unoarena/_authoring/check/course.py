"""The games that a check plays, against opponents who do everything that the rules allow."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from unoarena.rules import Action, ActionKind, Game, Variant

_SCOUTED_GAMES = 150
_KINDS = {
    ActionKind.DRAW: "turn",
    ActionKind.PASS: "drawn card",
    ActionKind.PLAY: "forced play",
    ActionKind.ACCEPT: "challenge",
    ActionKind.STAY_SILENT: "UNO call",
    ActionKind.LET_GO: "catch",
    ActionKind.COLOR: "colour",
    ActionKind.TARGET: "target",
}
# Seats, scoring, target, and whether an opponent leaves.
_TABLES = (
    (2, "round", 500, False),
    (3, "round", 500, True),
    (10, "round", 500, False),
    (4, "points", 150, False),
    (2, "low-score", 50, False),
)
LAP = len(_TABLES)


@dataclass(frozen=True)
class Exercise:
    game: Game
    seat: int
    leaver: int | None = None
    """An opponent who forfeits early on."""


def kind_of_decision(game: Game) -> str:
    actions = game.legal_actions()
    kind = _KINDS.get(actions[-1].kind, "other")
    if kind == "challenge" and actions[0].card:
        return "stack"
    if kind == "colour" and game._table.turns == 0:
        return "opening colour"
    return kind


def spar(game: Game, rng: Random) -> Action:
    """Mostly gets rid of cards; also bluffs, challenges, stays silent and draws by choice."""
    actions = game.legal_actions()
    plays = [action for action in actions if action.card]
    return rng.choice(plays if plays and rng.random() < 0.95 else actions)


def whole_games(variant: Variant) -> Iterator[Exercise]:
    """Games without end. Each `LAP` of them has every size of table and scoring."""
    for number, (seats, scoring, target, leaves) in enumerate(itertools.cycle(_TABLES)):
        seats = min(seats, variant.max_seats)
        game = Game(variant, seats, seed=number, scoring=scoring, target=target)
        seat = number // LAP % seats
        yield Exercise(game, seat, (seat + 1) % seats if leaves and seats > 2 else None)


def one_of_each_kind(variant: Variant) -> dict[str, Exercise]:
    """Games stopped at each kind of decision, for a bot whose own play avoids some."""
    found: dict[str, Exercise] = {}
    rng = Random(0)
    for seed in range(_SCOUTED_GAMES):
        game = Game(variant, min(3, variant.max_seats), seed=seed)
        while not game.over:
            if (kind := kind_of_decision(game)) not in found:
                found[kind] = Exercise(game.copy(), game.seat)
            game.apply(spar(game, rng))
    return found
