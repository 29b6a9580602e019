"""Who is likely to win a round whose hands are all known: where a playout stops."""

from dataclasses import dataclass
from math import exp

from unoarena import Game
from unoarena.bots._deck import Deck


@dataclass(frozen=True, slots=True)
class _Worth:
    """A hand's strength in log-odds. The second of a pair is divided by the hand's size.

    The numbers are a logistic fit to the winners of Wilderness rounds among tacticians.
    """

    size: tuple[float, float]
    few_colored: float
    by_role: tuple[tuple[float, float], ...]
    per_color: float
    any_wild: tuple[float, float]
    to_move: float
    can_play: tuple[float, float]
    last_card: float
    only_wilds: float
    waits_in_color: float


_DUEL = _Worth(
    size=(-0.178, 0.59),
    few_colored=-0.78,
    by_role=((0.0, 0.0), (0.31, 0.39), (0.31, 0.39), (0.58, 0.07), (0.34, 1.7), (0.93, 3.46)),
    per_color=-0.27,
    any_wild=(0.0, 0.19),
    to_move=-0.09,
    can_play=(0.08, 1.99),
    last_card=5.21,
    only_wilds=2.75,
    waits_in_color=1.16,
)
_CROWD = _Worth(
    size=(-0.162, 0.62),
    few_colored=2.0,
    by_role=((0.0, 0.0), (0.04, -0.01), (0.0, 0.0), (0.17, -0.08), (0.48, 0.28), (0.68, 0.25)),
    per_color=0.03,
    any_wild=(-0.09, 0.94),
    to_move=-0.18,
    can_play=(0.17, 1.73),
    last_card=6.34,
    only_wilds=2.06,
    waits_in_color=0.8,
)


def chance_to_win(game: Game, deck: Deck, seat: int, playing: tuple[int, ...]) -> float:
    """The chance that `seat` goes out first among those `playing`, at the start of a turn."""
    worth = _DUEL if len(playing) == 2 else _CROWD
    strengths = {other: _strength(game, deck, other, worth) for other in playing}
    best = max(strengths.values())
    return exp(strengths[seat] - best) / sum([exp(each - best) for each in strengths.values()])


def _strength(game: Game, deck: Deck, seat: int, worth: _Worth) -> float:
    hand = game.hand(seat)
    colors = [card.color for card in hand]
    size, wilds = len(hand), colors.count(None)
    flat = worth.size[0] * size + worth.few_colored / (size - wilds + 1)
    flat += worth.per_color * (len(set(colors)) - bool(wilds))
    late = worth.size[1]
    for card in hand:
        each, each_late = worth.by_role[deck.traits[card].role]
        flat += each
        late += each_late
    if wilds:
        flat += worth.any_wild[0]
        late += worth.any_wild[1]
    if seat != game.seat:
        late += worth.waits_in_color * (game.color in colors)
    else:
        flat += worth.to_move + worth.only_wilds * (wilds == size)
        if any(action.card and action.card.color for action in game.legal_actions()):
            flat += worth.can_play[0] + worth.last_card * (size == 1)
            late += worth.can_play[1]
    return flat + late / size
