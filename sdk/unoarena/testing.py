"""Positions to test a bot in, made from the few cards that matter."""

import os
from collections import Counter
from collections.abc import Sequence
from random import Random

from unoarena._authoring.loading import load_bot, playing, set_up
from unoarena._authoring.seat import Seat
from unoarena._bot import Bot
from unoarena.errors import InvalidInputError
from unoarena.rules import Action, Card, Game, Variant, View, _codes, _turns, get_variant
from unoarena.rules._cards import COLORS
from unoarena.rules._spelling import unknown

__all__ = ["decide", "make_view", "play", "replayed_game", "stacked_game"]

_Cards = str | Sequence[str | Card]
_ANY = "?"


def make_view(
    hand: _Cards,
    top: str | Card,
    *,
    color: str | None = None,
    opponents: Sequence[int] = (7,),
    discards: _Cards = (),
    variant: str | os.PathLike[str] | Variant = "wilderness",
) -> View:
    """Seat 0's view on its turn. Cards are names, in a list or in one string with spaces.

    `opponents` has the size of each other hand, from seat 1, and `discards` lie under `top`.
    A wild on top needs a `color`; without one, the view is of the decision to name it.
    """
    game = _arrange([hand, *opponents], top, color, (), discards, get_variant(variant), 0)
    table = game._table
    if game.color is None:
        table.seat = 0
        colors = bytes(action.id for action in table.catalogue.actions if action.color)
        table.choices = table.catalogue.choices(colors)
    else:
        # Unlike a game, this stops at a turn on which drawing is the only legal action.
        table.choices = _turns.TURN.run(table) or table.choices
    return game.view(0)


def stacked_game(
    hands: Sequence[_Cards | int],
    top: str | Card,
    *,
    color: str | None = None,
    draws: _Cards = (),
    discards: _Cards = (),
    variant: str | os.PathLike[str] | Variant = "wilderness",
    seed: int = 0,
) -> Game:
    """A round with exactly these hands, in which it is seat 0's turn and `top` has had its effect.

    The draw pile starts with `draws`. A `?` stands for any card, and a number for a hand of that
    many; `seed` picks those cards and the rest of the pile. As in any game, the engine takes an
    action by itself when it is the only legal one.
    """
    game = _arrange(hands, top, color, draws, discards, get_variant(variant), seed)
    if game.color is None:
        raise InvalidInputError(f'{game.top} on top needs its colour, such as color="red".')
    _turns.advance(game._table)
    return game


def replayed_game(
    actions: str,
    *,
    seed: int | str,
    variant: str | os.PathLike[str] | Variant = "wilderness",
    seats: int = 2,
    dealer: int | None = None,
    scoring: str = "round",
    target: int = 500,
) -> Game:
    """The game of a seed, after some actions with commas between: "play red-5, draw"."""
    game = Game(variant, seats, seed=seed, dealer=dealer, scoring=scoring, target=target)
    for action in filter(str.strip, actions.split(",")):
        game.apply(action)
    return game


def decide(bot: type[Bot] | str | os.PathLike[str], game: Game, *, seed: int = 0) -> Action:
    """What a bot does in the seat that is to decide, once it has observed the game so far.

    It is a Bot class, or is named as for a command, which may be a program in any language.
    """
    if game.over:
        raise InvalidInputError("The game is over, so there is nothing to decide.")
    kind = bot if isinstance(bot, type) else load_bot(os.fspath(bot)).bot
    with playing(kind):
        return Seat(kind, game, game.seat, seed).decide()


def play(game: Game, bots: Sequence[type[Bot]], *, seed: int = 0) -> int:
    """Have a Bot class in each seat finish the game, and return the winner's seat.

    A bot's exception or illegal answer is raised, so that it fails the test.
    """
    if len(bots) != game.seats or not all(isinstance(bot, type) for bot in bots):
        raise InvalidInputError(
            f"Give a Bot class, not an instance, for each of {game.seats} seats."
        )
    for bot in bots:
        set_up(bot)
    seats = [Seat(bot, game, seat, seed * game.seats + seat) for seat, bot in enumerate(bots)]
    while game.winner is None:
        game.apply(seats[game.seat].decide())
    for seat in seats:
        seat.finish()
    return game.winner


def _arrange(
    hands: Sequence[_Cards | int],
    top: str | Card,
    color: str | None,
    draws: _Cards,
    discards: _Cards,
    variant: Variant,
    seed: int,
) -> Game:
    if isinstance(hands, str):
        raise InvalidInputError('Give a hand for each seat, such as ["red-5 wild", 7].')
    dealer = len(hands) - 1
    game = Game(variant, len(hands), seed=seed, dealer=dealer)
    groups = [*map(_names, hands), [*_names(discards), str(top)], _names(draws)]
    *dealt, laid, pile = _deal_out(groups, variant, seed)
    if not all(dealt):
        raise InvalidInputError("Every hand needs a card: an empty one would have ended the round.")

    table = game._table
    table.events.clear()
    table.emit(_codes.ROUND_START, dealer, 1)
    for seat, hand in enumerate(dealt):
        table.set_hand(seat, hand)
        for card in hand:
            table.emit(_codes.DEAL, seat, card)
    table.pile, table.discards, table.steps = pile[::-1], [], []
    for card in laid:
        table.lay(card, _codes.TURN_UP, dealer)
    table.cursor, table.direction, table.again, table.turns = dealer, 1, False, 0
    if color is not None and color.lower() != game.color:
        if color.lower() not in COLORS:
            raise InvalidInputError(unknown("colour", color, map(str, COLORS)))
        if not game.top.is_wild:
            raise InvalidInputError(f"With {game.top} on top, the colour cannot be {color}.")
        table.color = COLORS.index(color.lower())
        table.emit(_codes.COLOR, dealer, table.color)
    return game


def _names(cards: _Cards | int) -> list[str]:
    if isinstance(cards, int):
        return [_ANY] * cards
    return cards.replace(",", " ").split() if isinstance(cards, str) else list(map(str, cards))


def _deal_out(groups: list[list[str]], variant: Variant, seed: int) -> list[list[int]]:
    """Card ids for each group of names. What is left of the deck goes to the end of the last."""
    named = Counter(variant.card(name) for group in groups for name in group if name != _ANY)
    deck = Counter(variant.deck)
    for card in named - deck:
        raise InvalidInputError(
            f"The deck of {variant} has {deck[card]} of {card}, and this takes {named[card]}."
        )
    if sum(map(len, groups)) > len(variant.deck):
        raise InvalidInputError(f"The deck of {variant} has only {len(variant.deck)} cards.")
    rest = [card.id for card in (deck - named).elements()]
    Random(seed).shuffle(rest)
    ids = [[rest.pop() if n == _ANY else variant.card(n).id for n in group] for group in groups]
    ids[-1] += rest
    return ids
