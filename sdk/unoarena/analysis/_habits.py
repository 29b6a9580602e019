"""Counting what bots tend to do."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from unoarena._core.game_log import GameLog
from unoarena.rules import Action, Game, _actions, _codes, _effects, _turns
from unoarena.rules._cards import COLORS

HABITS: Final = {
    "draws-by-choice": "draws when it could play",
    "spends-wilds": "plays a wild when a coloured card fits",
    "bluffs": "bluffs, of its plays that can be challenged",
    "challenges": "challenges, when it may",
    "is-right": "is right, when it challenges",
    "forgets-uno": "forgets to call UNO",
    "catches": "catches a bot that forgot",
    "names-longest": "names its longest colour",
    "left-with-wilds": "is left holding a wild, when it loses a round",
}

_PRIOR_BLUFFS: Final = 0.3
_PRIOR_WEIGHT: Final = 4
_ENOUGH: Final = 10


class Habits:
    """How many chances a bot had for each habit, and how many it took."""

    def __init__(self) -> None:
        self.taken: Counter[str] = Counter()
        self.chances: Counter[str] = Counter()

    def count(self, habit: str, taken: bool) -> None:
        self.chances[habit] += 1
        self.taken[habit] += taken

    def add(self, other: "Habits") -> None:
        self.chances.update(other.chances)
        self.taken.update(other.taken)

    def without(self, other: "Habits") -> "Habits":
        rest = Habits()
        rest.chances, rest.taken = self.chances - other.chances, self.taken - other.taken
        return rest

    def share(self, habit: str) -> float | None:
        return self.taken[habit] / self.chances[habit] if self.chances[habit] else None

    def rate(self, habit: str) -> float | None:
        """None while there are too few chances to go by."""
        return self.share(habit) if self.chances[habit] >= _ENOUGH else None

    def bluffing(self, held: int) -> float | None:
        """The chance that it is bluffing, when it has so many cards left."""
        if self.rate("bluffs") is None:
            return None
        overall = (self.taken["bluffs"] + _PRIOR_BLUFFS) / (self.chances["bluffs"] + 1)
        habit = _bluffs_with(held)
        return (self.taken[habit] + _PRIOR_WEIGHT * overall) / (self.chances[habit] + _PRIOR_WEIGHT)


def _bluffs_with(held: int) -> str:
    return f"bluffs with {min(held, 4) + (held > 6)}"


def habits_in(log: GameLog) -> list[Habits]:
    """By seat. An altered log raises LogError."""
    found = [Habits() for _ in log.bots]
    for game, action in log.replay():
        if action:
            for habit, taken in _shown_by(game, action):
                found[game.seat].count(habit, taken)
    for seat, has_wild in _losers(log):
        found[seat].count("left-with-wilds", has_wild)
    return found


def is_bluff(game: Game, action: Action) -> bool | None:
    """None unless it plays a card that can be challenged."""
    table, card = game._table, action.card
    steps = table.rules.steps[card.id] if card and len(table.hands[game.seat]) > 1 else ()
    if card is None or not any(isinstance(s, _effects.Penalty) and s.challenge for s in steps):
        return None
    rest = table.hands[game.seat].copy()
    rest.remove(card.id)
    return table.is_bluff(rest, table.color)


def _shown_by(game: Game, action: Action) -> Iterator[tuple[str, bool]]:
    table, legal = game._table, game.legal_actions()
    cards = [each.card for each in legal if each.card]
    if table.asking is _turns.TURN and legal[-1].id == _actions.DRAW:
        yield "draws-by-choice", action.id == _actions.DRAW
    if len({card.is_wild for card in cards}) == 2:
        yield "spends-wilds", bool(action.card and action.card.is_wild)
    if (bluff := is_bluff(game, action)) is not None:
        yield "bluffs", bluff
        yield _bluffs_with(len(table.hands[game.seat]) - 1), bluff
    if _actions.CHALLENGE in table.choices.ids:
        yield "challenges", action.id == _actions.CHALLENGE
    if action.id == _actions.CHALLENGE:
        yield "is-right", table.is_bluff(table.hands[table.actor][: table.held], table.color_before)
    elif action.id in (_actions.CALL_UNO, _actions.STAY_SILENT):
        yield "forgets-uno", action.id == _actions.STAY_SILENT
    elif action.id in (_actions.CATCH, _actions.LET_GO):
        yield "catches", action.id == _actions.CATCH
    elif action.color:
        held = Counter(card.color for card in game.hand(game.seat))
        yield "names-longest", held[action.color] == max(held[color] for color in COLORS)


def _losers(log: GameLog) -> Iterator[tuple[int, bool]]:
    """For each round, the seats that lost, and whether each had a wild when the last card fell."""
    wilds: Counter[int] = Counter()
    at_last_play: Counter[int] = Counter()
    playing = set(range(len(log.bots)))
    for code in log._codes:
        kind, seat, value = _codes.kind_of(code), _codes.seat_of(code), _codes.value_of(code)
        if kind in (_codes.DEAL, _codes.DRAW, _codes.TAKE, _codes.RECEIVE):
            wilds[seat] += log.variant.cards[value].is_wild
        elif kind == _codes.PLAY:
            wilds[seat] -= log.variant.cards[value].is_wild
            at_last_play = wilds.copy()
        elif kind == _codes.SWAP_HANDS:
            wilds[seat] = wilds[value] = 0
        elif kind in (_codes.ROUND_START, _codes.PASS_HANDS):
            wilds.clear()
        elif kind == _codes.LEAVE:
            playing.remove(seat)
        elif kind == _codes.ROUND_END:
            yield from ((other, at_last_play[other] > 0) for other in playing - {seat})
