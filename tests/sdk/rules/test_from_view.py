from collections import Counter
from random import Random

import pytest

from tests.sdk.rules.stacked import act, asked, deal, hand, leave, only
from unoarena.errors import InvalidInputError
from unoarena.rules import Game
from unoarena.testing import make_view

B, C = "red-3 blue-3 green-3", "red-4 blue-4 green-4"


def guesses(game, count=30, **options):
    view, rng = game.view(game.seat), Random(0)
    return [Game.from_view(view, rng, **options) for _ in range(count)]


def test_each_unseen_card_is_as_likely_as_another():
    game = deal("red-1 red-2 blue-1", B)
    held = Counter(card for guess in guesses(game, 4000) for card in guess.hand(1))
    unseen = Counter(game.view(0).unseen)
    for card, copies in unseen.items():
        expected = 4000 * 3 * copies / unseen.total()
        assert abs(held[card] - expected) < 4.5 * expected**0.5


def test_cards_shown_in_a_challenge_stay_in_that_hand():
    game = deal("wild-draw-four red-1 blue-1", B)
    act(game, "play wild-draw-four", "color blue", "challenge")
    hands = {hand(guess, 0) for guess in guesses(game)}
    assert len(hands) > 20
    assert all(held.startswith("red-1 blue-1 ") for held in hands)


def test_a_hand_given_away_is_followed_round_the_table():
    game = deal("red-7 red-0 red-1 red-2", f"{B} red-8", f"{C} red-9", house_rules=["seven-o"])
    act(game, "play red-7", "target 1", "play red-0", "play red-1", "call-uno")
    assert game.seat == 0
    for guess in guesses(game):
        assert [guess.hand(seat) for seat in range(3)] == [game.hand(seat) for seat in range(3)]


def test_a_leavers_known_cards_are_under_the_pile():
    game = deal("wild-draw-four red-1 blue-1", B, C)
    act(game, "play wild-draw-four", "color blue", "challenge")
    leave(game, 0)
    for guess in guesses(game):
        assert {card.name for card in guess.draw_pile[-2:]} == {"red-1", "blue-1"}


def test_reshuffled_cards_are_in_the_pile():
    cards = only(red_1=4, red_3=4, red_5=1)
    game = deal("red-1 " * 4, "red-3 " * 4, cards=cards)
    act(game, "play red-1", "play red-3", "draw")
    assert {guess.draw_pile for guess in guesses(game)} == {game.draw_pile}


def test_a_bot_can_impose_part_of_a_hand():
    game = deal("red-1 red-2 blue-1", B, C)
    hands = {hand(guess, 2) for guess in guesses(game, hands={2: ["wild", "wild"]})}
    assert len(hands) > 10
    assert all(held.startswith("wild wild ") for held in hands)


@pytest.mark.parametrize(
    "hands", [{0: ["wild"]}, {5: []}, {1: ["wild"] * 4}, {1: ["red-1", "red-1"]}, {1: ["joker"]}]
)
def test_impossible_hands_are_refused(hands):
    with pytest.raises(InvalidInputError):
        guesses(deal("red-1 red-2 blue-1", B), hands=hands)


def test_only_the_deciding_seats_view_makes_a_game():
    with pytest.raises(InvalidInputError, match="seat that is to decide"):
        Game.from_view(deal("red-1 red-2 blue-1", B).view(1), Random(0))


def test_a_guessed_game_can_be_guessed_from_by_any_seat():
    rng = Random(1)
    game = Game("mario-kart", 3, seed=1)
    while not game.over:
        game = Game.from_view(game.view(game.seat), rng, record=True)
        game.apply(game.legal_actions()[0])
        assert len(game.draw_pile + game.discards + sum(map(game.hand, range(3)), ())) == 112


@pytest.mark.parametrize("name", ["wilderness", "zelda"])
def test_a_view_made_for_a_test_makes_a_game(name):
    game = Game.from_view(make_view("red-1 blue-2", "wild", variant=name), Random(0))
    game.apply("color red")
    assert asked(game) == "0: play red-1, draw"
