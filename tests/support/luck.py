"""Storing luck for an Office's games. The test says who was lucky."""

from unoarena._core.luck import MILLION
from unoarena_server.analysis import measuring


def the_first_is_lucky(names, winner):
    """It wins three games in four, and deserves three in eight."""
    return [MILLION // 2 * (winner == min(names)) * (1 if x == winner else -1) for x in names]


def the_winner_is_lucky(names, winner):
    return [MILLION // 4 * (1 if name == winner else -1) for name in names]


def picked(office, luck, most=10**5, needed=False):
    with office.database.read() as session:
        parts = measuring.pick(session, 1, 1, most, needed=needed)
    tables = [(sorted(part.players.values())[::-1], game) for part in parts for game in part.games]
    return parts, [(names, luck(names, game.winner)) for names, game in tables]


def store(office, batch):
    with office.database.write() as session:
        return measuring.store(session, *batch)


def measure(office, luck=the_first_is_lucky, **which):
    return store(office, picked(office, luck, **which))
