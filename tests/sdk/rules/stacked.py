"""Games from stacked decks, and their events as text."""

import json
from collections import Counter

from unoarena.rules import Game, get_variant


def variant(**settings):
    return get_variant(json.dumps({"name": "test", **settings}))


def deal(*hands, top="red-5", pile="", base="wilderness", game=None, **settings):
    """Seat 0 is the first player. After `top` and `pile` comes the rest of the deck in order."""
    held = [hand.split() for hand in hands]
    rules = variant(base=base, hand_size=len(held[0]), **settings)
    named = [card for cards in zip(*held, strict=True) for card in cards]
    named += top.split() + pile.split()
    rest = Counter(card.name for card in rules.deck) - Counter(named)
    deck = [*named, *rest.elements()]
    return Game(rules, len(hands), dealer=len(hands) - 1, deck=deck, **{"seed": 0, **(game or {})})


def only(**counts):
    """The `cards` of a deck with nothing else in it: `only(red_1=2)`."""
    none = {card.symbol: 0 for card in get_variant("wilderness").cards}
    return none | {name.replace("_", "-"): count for name, count in counts.items()}


def act(game, *actions):
    """Take actions, and return all that followed as text."""
    before = len(game.events)
    for action in actions:
        game.apply(action)
    return since(game, before)


def leave(game, seat):
    before = len(game.events)
    game.leave(seat)
    return since(game, before)


def since(game, start):
    return ", ".join(str(event) for event in game.events[start:])


def opening(game):
    return since(game, [event.kind for event in game.events].index("turn-up"))


def asked(game):
    return f"{game.seat}: " + ", ".join(str(action) for action in game.legal_actions())


def hand(game, seat):
    return " ".join(card.name for card in game.hand(seat))


def sizes(game):
    return [len(game.hand(seat)) for seat in range(game.seats)]
