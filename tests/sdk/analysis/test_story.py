from collections import Counter

import pytest

from unoarena import Game, GameLog, analysis, testing
from unoarena.bots import Greedy
from unoarena.errors import InvalidInputError
from unoarena.rules import get_variant

OURS = "red-1 red-2 red-3 red-4 red-5 red-6 wild"
OPENING = ["play wild", "color blue", "play blue-1", "play red-1", "play red-9"]


def with_their_hand(rest):
    """Seat 0 wastes its wild. Up to the end of OPENING it cannot tell what `rest` is."""
    dealt = [
        c
        for pair in zip(OURS.split(), ["blue-1", "red-9", *rest.split()], strict=True)
        for c in pair
    ]
    named = [*dealt, "red-0"]
    others = Counter(card.name for card in get_variant("wilderness").deck) - Counter(named)
    game = Game(seed=1, dealer=1, deck=[*named, *others.elements()])
    for action in OPENING:
        game.apply(action)
    known = len(game.events)
    testing.play(game, [Greedy, Greedy])
    return GameLog.from_game(game, "ab"), known


WEAK, KNOWN = with_their_hand("green-2 green-4 yellow-5 yellow-7 blue-8")
STRONG, _ = with_their_hand("wild-draw-four wild-draw-four red-draw-two red-skip red-skip")


def so_far(log, seat):
    return [each for each in analysis.story(log, seat).moments if 0 < each.move <= KNOWN]


def test_with_all_hands_open_the_graph_knows_a_strong_hand():
    assert so_far(WEAK, None)[0].chances[0] > so_far(STRONG, None)[0].chances[0] + 0.3


def test_a_seats_graph_and_its_mistakes_owe_nothing_to_the_hidden_cards():
    assert len(so_far(WEAK, 0)) == 5
    assert so_far(WEAK, 0) == so_far(STRONG, 0)
    assert so_far(WEAK, 1) != so_far(STRONG, 1)
    weak, strong = ([m for m in analysis.mistakes(x, 0) if m.move < KNOWN] for x in (WEAK, STRONG))
    assert weak == strong
    assert [(each.played, each.seat) for each in weak] == [("play wild", 0)]
    assert weak[0].better.startswith("play red")


def test_the_swings_are_the_largest_luck_and_lead_to_its_cards():
    game = Game(seed=5)
    testing.play(game, [Greedy, Greedy])
    log = GameLog.from_game(game, "ab")
    for seat in (None, 1):
        swings = analysis.story(log, seat).swings
        assert swings
        for swing in swings:
            events = log.events[swing.first_move - 1 : swing.last_move]
            assert abs(swing.luck) >= 0.08
            assert any(
                e.kind in ("deal", "draw", "take") and seat in (None, e.seat) for e in events
            )


def test_a_seat_that_the_game_lacks_is_refused():
    for function in (analysis.story, analysis.mistakes):
        with pytest.raises(InvalidInputError, match="no seat 2"):
            function(WEAK, 2)
