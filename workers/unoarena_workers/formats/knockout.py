"""A fixed bracket, in which each table's winner goes on. Yardsticks sit it out."""

from collections import defaultdict
from collections.abc import Sequence

from unoarena_server.tournaments.draw import first_leg
from unoarena_server.tournaments.ranking import table_winner
from unoarena_server.tournaments.tables import Entrant, History, Table


def pair(seats: int, entrants: Sequence[Entrant], history: History) -> list[Table]:
    ids = [each.id for each in entrants if each.competing]
    if len(ids) < 2:
        return []
    if not history:
        return [
            Table(tuple(ids[seed] for seed in table), position)
            for position, table in enumerate(first_leg(len(ids), seats))
        ]
    seeds = {entrant: seed for seed, entrant in enumerate(ids)}
    winners = {
        result.table.group: winner
        for result in history[-1]
        if (winner := table_winner(result, seeds)) is not None
    }
    span = seats
    # Disqualifications can leave a leg with nothing but byes, which is passed over.
    while len(winners) > 1 and len({position // span for position in winners}) == len(winners):
        span *= seats
    tables = defaultdict(list)
    for position in sorted(winners):
        tables[position // span].append(winners[position])
    return [Table(tuple(table), position) for position, table in tables.items()]
