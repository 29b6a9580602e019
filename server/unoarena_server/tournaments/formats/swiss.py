"""In each leg, bots meet those nearest in the standings that they have not met yet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain

from unoarena_server.tournaments.formats.pairings import (
    Entrant,
    History,
    Pairing,
    full_size,
    scores,
)
from unoarena_server.tournaments.formats.ranking import win_rates
from unoarena_server.tournaments.spec import Stage


def pair(
    stage: Stage, seats: int, entrants: Sequence[Entrant], history: History, seed: int
) -> list[Pairing]:
    order = swiss_order(entrants, history)
    if len(history) >= count_legs(stage, seats, len(entrants)) or len(order) < seats:
        return []
    past = [result.pairing.entrants for result in chain.from_iterable(history)]
    rested = Counter(table[0] for table in past if len(table) == 1)
    lowest_first = order[::-1]
    byes = sorted(lowest_first, key=rested.__getitem__)[: len(order) % seats]
    order = [each for each in order if each not in byes]
    if not history:
        # Before any result the seeds are spread over the tables, so the best do not meet at once.
        count = len(order) // seats
        order = [each for table in range(count) for each in order[table::count]]
    # Only a process that pairs needs NumPy.
    from unoarena_server.tournaments.formats.swiss_seating import seat

    return seat(order, byes, past, {each.id: each.owner for each in entrants}, seats)


def count_tables(stage: Stage, seats: int, entrants: int, yardsticks: int) -> int:
    players = entrants + yardsticks
    return count_legs(stage, seats, players) * (players // seats)


def count_legs(stage: Stage, seats: int, players: int) -> int:
    """Unless the stage says, as many as a two-seat knockout would have."""
    return stage.legs or (players - 1).bit_length()


def tiers(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
    competing = {each.id for each in entrants if each.competing}
    return [[each for each in swiss_order(entrants, history) if each in competing]]


@dataclass
class SwissRecord:
    points: Fraction = Fraction(0)
    opponents: list[int] = field(default_factory=list)
    legs_missed: int = 0


def swiss_records(entrants: Sequence[Entrant], history: History) -> dict[int, SwissRecord]:
    """Of everybody still playing."""
    records = {each.id: SwissRecord() for each in entrants if not each.withdrawn}
    # A whole point would make sitting out as good as beating a table of ten.
    bye = Fraction(1, 2) if full_size(history) > 2 else Fraction(1)
    overall = scores(part for result in chain.from_iterable(history) for part in result.parts)
    for result in chain.from_iterable(history):
        merits, found = result.merits(), scores(result.parts)
        seated = [each for each in merits if each in records]
        for entrant in seated:
            record, own = records[entrant], found[entrant]
            others = [other for other in seated if other != entrant]
            if not own.attendance:
                record.legs_missed += 1
            elif not others:
                # A bot that never comes must not pass one that does.
                record.points += bye if overall[entrant].attendance else 0
            elif result.begun:
                # Outscoring a bot that missed games is worth something only if no other came.
                rivals = [each for each in others if found[each].missed <= own.missed] or others
                mine = merits[entrant]
                halves = sum((mine > merits[each]) + (mine >= merits[each]) for each in rivals)
                record.points += Fraction(halves, 2 * len(rivals))
                record.opponents += [each for each in rivals if found[each].attendance]
    return records


def swiss_order(entrants: Sequence[Entrant], history: History) -> list[int]:
    """Everybody still playing, yardsticks too: by points, opponents' points, then win rate."""
    records, rates = swiss_records(entrants, history), win_rates(entrants, history)
    # An opponent that left later was no weaker for that, so a leg that it missed counts as even.
    worth = {each: own.points + Fraction(own.legs_missed, 2) for each, own in records.items()}

    def merit(entrant: int) -> tuple[Fraction, int, Fraction, float]:
        own = records[entrant]
        strength = sum(map(worth.__getitem__, own.opponents), Fraction(0))
        return -own.points, own.legs_missed, -strength / max(len(own.opponents), 1), -rates[entrant]

    return sorted(records, key=merit)
