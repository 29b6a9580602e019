"""Formats: pure functions from a stage's entrants and results to its next tables."""

from collections.abc import Sequence

from unoarena_server.tournaments.model import Stage
from unoarena_server.tournaments.tables import Entrant, History, Table
from unoarena_workers.formats import gauntlet, knockout, round_robin, swiss


def pair(
    stage: Stage, seats: int, entrants: Sequence[Entrant], history: History, seed: int
) -> list[Table] | None:
    """The next leg's tables, or None when the stage is over. A leg is never only byes.

    `entrants` are in seed order, with yardsticks and withdrawn ones included, and `history`
    holds the finished legs. A table is short of `seats` only where no full one can be made.
    """
    match stage.format:
        case "round-robin":
            tables = [] if history else round_robin.pair(stage, seats, entrants, seed)
        case "gauntlet":
            tables = [] if history else gauntlet.pair(stage, seats, entrants, seed)
        case "swiss":
            tables = swiss.pair(stage, seats, entrants, history)
        case "knockout":
            tables = knockout.pair(seats, entrants, history)
    return tables if any(len(table.entrants) > 1 for table in tables) else None
