"""In each leg, bots meet those nearest in the standings that they have not met yet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain

from unoarena_server.tournaments.formats.pairings import Entrant, History, Pairing
from unoarena_server.tournaments.formats.ranking import counted, win_rates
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


def swiss_points(
    entrants: Sequence[Entrant], history: History
) -> tuple[dict[int, Fraction], dict[int, list[int]]]:
    """The points and the opponents of everybody still playing."""
    points = {each.id: Fraction(0) for each in entrants if not each.withdrawn}
    opponents: dict[int, list[int]] = defaultdict(list)
    results = list(chain.from_iterable(history))
    # A whole point would make sitting out as good as beating a table of ten.
    bye = Fraction(1, 2) if any(len(each.wins) > 2 for each in results) else Fraction(1)
    for result in results:
        seated = {each: won for each, won in result.wins_by_entrant() if each in points}
        for entrant, won in seated.items():
            others = [other for other in seated if other != entrant]
            if not others:
                points[entrant] += bye
            elif result.games:
                halves = sum((won > seated[other]) + (won >= seated[other]) for other in others)
                points[entrant] += Fraction(halves, 2 * len(others))
                opponents[entrant] += others
    return points, opponents


def swiss_order(entrants: Sequence[Entrant], history: History) -> list[int]:
    """Everybody still playing, yardsticks too: by points, opponents' points, then win rate."""
    points, opponents = swiss_points(entrants, history)
    rates = win_rates(counted(entrants, history))

    def merit(entrant: int) -> tuple[Fraction, Fraction, float]:
        met = opponents[entrant]
        strength = sum((points[other] for other in met), Fraction(0)) / max(len(met), 1)
        return -points[entrant], -strength, -rates[entrant]

    return sorted(points, key=merit)
