from random import Random

import pytest

from unoarena import Bot, Game
from unoarena.bots import Greedy
from unoarena.errors import InvalidInputError
from unoarena.testing import make_view, play, stacked_game


def _names(things):
    return [str(thing) for thing in things]


def test_a_view_has_the_cards_named_and_accounts_for_the_rest():
    view = make_view(["red-5", "blue-9", "green-1"], "red-9", opponents=[1, 4], discards="wild")
    assert _names(view.legal_actions) == ["play red-5", "play blue-9", "draw"]
    assert (view.seat, view.hand_sizes, view.color) == (0, (3, 1, 4), "red")
    assert _names(view.discards) == ["wild", "red-9"]
    assert len(view.unseen) == 108 - 3 - 2 == view.draw_pile_size + 5
    assert Game.from_view(view, Random(0)).hand(0) == view.hand


def test_a_view_with_nothing_playable_keeps_its_hand():
    view = make_view("blue-1 blue-2", "red-9")
    assert (_names(view.hand), _names(view.legal_actions)) == (["blue-1", "blue-2"], ["draw"])


def test_a_wild_on_top_has_a_colour_or_asks_for_one():
    assert _names(make_view("blue-1 red-2", "wild", color="blue").playable) == ["blue-1"]
    assert str(Greedy().decide(make_view("blue-1 blue-2", "wild"))) == "color blue"


@pytest.mark.parametrize("seed", range(30))
def test_a_stacked_game_starts_with_seat_0_and_draws_as_told(seed):
    hands = ["wild-triforce red-1 ?", "blue-1", 3]
    game = stacked_game(hands, "red-skip", draws="red-0 red-2 red-3", variant="zelda", seed=seed)
    game.apply("play wild-triforce")
    game.apply("color red")
    assert _names(game.hand(1)) == ["blue-1", "red-0", "red-2", "red-3"]
    assert game.seat != 1


def test_play_finishes_a_game_and_lets_a_bots_error_through():
    class Broken(Bot):
        def play(self, view):
            raise KeyError("oops")

    assert play(stacked_game(["red-skip red-skip", "red-7"], "red-9"), [Greedy, Greedy]) == 0
    with pytest.raises(KeyError, match="oops"):
        play(stacked_game(["red-2 blue-1", "red-7"], "red-9"), [Bot, Broken])


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: make_view("red5", "red-9"), "Did you mean 'red-5'"),
        (lambda: make_view("red-0", "red-0"), "has 1 of red-0, and this takes 2"),
        (lambda: make_view("wild-triforce", "red-0"), "has 0 of wild-triforce"),
        (lambda: make_view("red-1", "red-0", color="blue"), "cannot be blue"),
        (lambda: make_view("red-1", "wild", color="pink"), "Unknown colour"),
        (lambda: make_view("", "red-0"), "needs a card"),
        (lambda: stacked_game([60, 60], "red-0"), "only 108 cards"),
        (lambda: stacked_game([7, 7], "wild"), "needs its colour"),
        (lambda: play(Game(), [Bot(), Bot()]), "not an instance"),
    ],
)
def test_an_impossible_position_is_explained(make, told):
    with pytest.raises(InvalidInputError, match=told):
        make()
