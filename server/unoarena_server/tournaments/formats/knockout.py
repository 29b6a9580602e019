"""A fixed bracket, in which each table's winner goes on. Yardsticks sit it out."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from unoarena_server.tournaments.formats.draw import first_leg
from unoarena_server.tournaments.formats.pairings import (
    Entrant,
    History,
    Pairing,
    full_size,
    scores,
)
from unoarena_server.tournaments.spec import Stage


def pair(
    stage: Stage, seats: int, entrants: Sequence[Entrant], history: History, seed: int
) -> list[Pairing]:
    ids = [each.id for each in entrants if each.competing]
    if len(ids) < 2:
        return []
    if not history:
        return [
            Pairing(tuple(ids[seed] for seed in table), position)
            for position, table in enumerate(first_leg(len(ids), seats))
        ]
    seeds = {entrant: seed for seed, entrant in enumerate(ids)}
    winners = {
        result.pairing.group: winner
        for result in history[-1]
        if (winner := table_winner(result.merits(), seeds)) is not None
    }
    span = seats
    # Disqualifications can leave a leg with nothing but byes, which is passed over.
    while len(winners) > 1 and len({position // span for position in winners}) == len(winners):
        span *= seats
    tables = defaultdict(list)
    for position in sorted(winners):
        tables[position // span].append(winners[position])
    return [Pairing(tuple(table), position) for position, table in tables.items()]


def count_tables(stage: Stage, seats: int, entrants: int, yardsticks: int) -> int:
    return -(-(entrants - 1) // (seats - 1))


def count_legs(stage: Stage, seats: int, players: int) -> int:
    return math.ceil(round(math.log(players, seats), 9))


def tiers(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
    """By how far each came, then by its win rate at the table where it went out.

    A bot gains nothing by a leg that it stayed away from, and one that never came is last.
    """
    seeds = {each.id: seed for seed, each in enumerate(entrants) if each.competing}
    seats = full_size(history)
    # Two steps to a leg: one for reaching it, and one for not being behind in it.
    progress = dict.fromkeys(seeds, (1, 0.0))
    came: set[int] = set()
    away: set[int] = set()
    for leg, results in enumerate(history):
        later = {
            each for rest in history[leg + 1 :] for one in rest for each in one.pairing.entrants
        }
        for result in results:
            winner = table_winner(result.merits(), seeds)
            # A winner disqualified since then does not bring back the bots that it knocked out.
            settled = not later.isdisjoint(result.pairing.entrants)
            for entrant, score in scores(result.parts).items():
                if result.begun and score.attendance:
                    came.add(entrant)
                    away.discard(entrant)
                if entrant not in seeds or entrant in away:
                    continue
                if not score.attendance:
                    away.add(entrant)
                    progress[entrant] = (2 * leg if entrant in came else -1, -1.0)
                elif entrant == winner and not settled and (result.begun or len(result.wins) == 1):
                    progress[entrant] = (2 * leg + 3, 0.0)
                elif result.begun:
                    progress[entrant] = (2 * leg, score.rate(seats))
                else:
                    progress[entrant] = (2 * leg + (not settled), 0.0)
    return [sorted(seeds, key=lambda each: (-progress[each][0], -progress[each][1]))]


def table_winner(merits: Mapping[int, tuple[float, int]], seeds: Mapping[int, int]) -> int | None:
    """Of the ids in `seeds`, the best by `PairingResult.merits`; on a tie, the higher seed."""
    rivals = (each for each in merits if each in seeds)
    return max(rivals, key=lambda each: (merits[each], -seeds[each]), default=None)
