from random import Random

import pytest

from tests.sdk.rules.stacked import act, asked, deal, hand, only, opening, sizes
from unoarena.rules import Game, IllegalActionError

B, C = "red-3 blue-3 green-3", "red-4 blue-4 green-4"
FOUR = "play wild-draw-four"


def test_a_card_matches_by_colour_number_or_being_wild_and_is_listed_once():
    game = deal("wild blue-5 red-1 red-1 green-7", "red-2 red-2 red-3 red-3 red-4")
    assert asked(game) == "0: play red-1, play blue-5, play wild, draw"


def test_a_card_matches_by_symbol_and_sets_the_colour():
    game = deal("red-skip red-1 red-2", B, "blue-skip blue-reverse green-1")
    assert act(game, "play red-skip") == "0: play red-skip, 1: skip"
    assert asked(game) == "2: play blue-skip, draw"
    act(game, "play blue-skip")
    assert (game.color, asked(game)) == ("blue", "1: play blue-3, draw")


def test_after_a_wild_the_old_colour_is_not_playable():
    game = deal("wild red-1 red-2", B)
    act(game, "play wild", "color green")
    assert asked(game) == "1: play green-3, draw"


@pytest.mark.parametrize("again", ["draw", "play red-1"])
def test_after_drawing_only_the_drawn_card_may_be_played(again):
    game = deal("red-1 red-2 blue-1", B, pile="red-9")
    act(game, "draw")
    assert asked(game) == "0: play red-9, pass"
    with pytest.raises(IllegalActionError, match="It may: play red-9, pass"):
        game.apply(again)
    assert act(game, "pass") == "0: pass"


def test_a_forced_draw_and_pass_read_like_chosen_ones():
    forced = deal("blue-1 blue-2 blue-6", B, pile="green-9")
    chosen = deal("red-1 red-2 red-6", B, pile="red-9")
    act(chosen, "draw", "pass")
    assert opening(forced) == "1: turn-up red-5, 0: draw green-9, 0: pass"
    assert forced.view(1) == chosen.view(1)


def test_reverse_turns_play_round():
    game = deal("red-reverse red-1 red-2", B, C)
    act(game, "play red-reverse")
    assert (game.seat, game.direction) == (2, -1)


def test_with_two_players_reverse_gives_another_turn():
    game = deal("red-reverse red-1 red-2", B)
    assert act(game, "play red-reverse") == "0: play red-reverse, 0: reverse, 0: play-again"
    assert game.seat == 0


def test_draw_two_does_not_stack():
    game = deal("red-draw-two red-1 red-2", "blue-draw-two red-3 blue-3", C)
    act(game, "play red-draw-two")
    assert (game.seat, sizes(game)) == (2, [2, 5, 3])


@pytest.mark.parametrize(
    ("base", "rest", "answer", "after", "seat"),
    [
        ("wilderness", "red-1 blue-1", "accept", [2, 7, 3], 2),
        ("wilderness", "red-1 blue-1", "challenge", [6, 3, 3], 1),
        ("wilderness", "blue-1 blue-2", "challenge", [2, 9, 3], 2),
        ("wilderness", "green-5 wild", "challenge", [2, 9, 3], 2),
        ("mario-kart", "red-1 blue-1", "challenge", [6, 3, 3], 1),
        ("mario-kart", "wild-item-box blue-1", "challenge", [2, 9, 3], 2),
        ("zelda", "blue-1 blue-2", "challenge", [2, 9, 3], 2),
        ("zelda", "blue-1 wild", "challenge", [6, 3, 3], 1),
        ("zelda", "blue-1 wild-draw-four", "challenge", [6, 3, 3], 1),
    ],
)
def test_a_wild_draw_four_is_judged_on_the_colour_before_it(base, rest, answer, after, seat):
    game = deal(f"wild-draw-four {rest}", B, C, base=base)
    act(game, FOUR, "color blue")
    assert (asked(game), game.view(1).penalty) == ("1: challenge, accept", 4)
    act(game, answer)
    assert (sizes(game), game.seat, game.color) == (after, seat, "blue")


def test_only_the_challenger_sees_the_hand_and_cards_drawn_since_are_no_evidence():
    game = deal("wild-draw-four blue-1", "red-3 blue-3", "red-4 blue-4", pile="red-8 red-9")
    act(game, FOUR, "stay-silent", "catch", "color blue")
    assert act(game, "challenge").startswith("1: challenge 0, 1: show blue-1, 0: honest")
    shown = [[str(e) for e in game.view(s).events if e.kind == "show"] for s in range(3)]
    assert shown == [["1: show"], ["1: show blue-1"], ["1: show"]]


def test_a_call_cannot_be_caught():
    game = deal("red-1 red-2", "red-3 blue-3")
    act(game, "play red-1")
    assert asked(game) == "0: call-uno, stay-silent"
    act(game, "call-uno")
    assert asked(game) == "1: play red-3, draw"


def test_opponents_are_asked_in_turn_until_one_catches():
    hands = ("red-reverse red-2", "red-3 blue-3", "red-4 blue-4", "red-6 blue-6")
    game = deal(*hands, pile="green-1 green-2")
    assert act(game, "play red-reverse", "stay-silent", "let-go", "catch") == (
        "0: play red-reverse, 0: stay-silent, 1: let-go, 2: catch 0, "
        "0: take green-1, 0: take green-2, 0: reverse"
    )
    game = deal(*hands)
    act(game, "play red-2", "stay-silent", "let-go", "let-go", "let-go")
    assert (sizes(game), asked(game)) == ([1, 2, 2, 2], "1: play red-3, draw")


def test_a_caught_player_still_names_the_colour():
    game = deal("wild red-2", "red-3 blue-3")
    act(game, "play wild", "stay-silent", "catch")
    assert asked(game) == "0: color red, color yellow, color green, color blue"
    assert sizes(game) == [3, 2]


def triforce(answers):
    game = deal("wild-triforce red-1 red-2 red-7", answers, f"{C} blue-7", base="zelda")
    return game, act(game, "play wild-triforce", "color blue")


def test_a_triforce_must_be_answered_with_a_3_6_or_9_of_its_colour():
    game, _ = triforce("blue-3 blue-9 wild red-6")
    assert asked(game) == "1: play blue-3, play blue-9"
    act(game, "play blue-9")
    assert game.seat == 2


def test_a_lone_answer_to_a_triforce_is_played_unasked():
    assert triforce("blue-6 blue-1 wild red-6")[1].endswith("0: color blue, 1: play blue-6")


def test_no_answer_to_a_triforce_costs_three_cards_and_the_turn():
    game, _ = triforce("blue-1 blue-2 wild red-6")
    assert (sizes(game), asked(game)) == ([3, 7, 4], "2: play blue-4, play blue-7, draw")


@pytest.mark.parametrize(
    ("flipped", "answers", "after", "seat", "color"),
    [
        ("red-skip", [], [2, 3, 3], 0, "red"),
        ("yellow-draw-two", [], [2, 3, 5], 1, "yellow"),
        ("green-reverse", ["target 2"], [2, 3, 4], 1, "green"),
        ("green-1", ["target 1"], [2, 4, 3], 1, "green"),
        ("blue-9", [], [2, 4, 4], 0, "blue"),
        ("wild-draw-four", ["color green"], [4, 3, 3], 1, "green"),
        ("wild-item-box", ["color green"], [4, 3, 3], 1, "green"),
    ],
)
def test_an_item_box_flips_a_card_whose_item_acts(flipped, answers, after, seat, color):
    hands = ("wild-item-box red-1 blue-1", "yellow-3 blue-3 green-3", C)
    game = deal(*hands, pile=flipped, base="mario-kart")
    act(game, "play wild-item-box", *answers)
    assert (sizes(game), game.seat, game.color) == (after, seat, color)
    assert (game.top.name, game.direction) == (flipped, 1)


def test_a_bob_omb_is_drawn_before_the_colour_is_named():
    game = deal("wild-item-box red-1 blue-1", B, pile="wild-draw-four", base="mario-kart")
    act(game, "play wild-item-box")
    assert (sizes(game), game.color) == ([4, 3], None)


def test_a_green_shell_needs_no_aim_at_two_seats():
    game = deal("wild-item-box red-1 blue-1", B, pile="green-1 red-9", base="mario-kart")
    assert act(game, "play wild-item-box").endswith("0: target 1, 1: take red-9")


def test_an_empty_pile_is_refilled_from_all_discards_but_the_top():
    cards = only(wild=1, red_1=3, red_3=3, red_5=1)
    game = deal("wild red-1 red-1", "red-3 red-3 red-3", pile="red-1", cards=cards)
    act(game, "play wild", "color red", "play red-3", "draw", "pass")
    assert act(game, "draw").startswith("reshuffle 2, 1: draw")
    assert [card.name for card in game.discards] == ["red-3"]
    assert {game.hand(1)[-1].name, game.draw_pile[0].name} == {"wild", "red-5"}


def test_a_draw_two_with_every_card_in_a_hand_gives_what_there_is():
    cards = only(red_draw_two=1, red_1=2, red_3=3, red_5=1)
    game = deal("red-draw-two red-1 red-1", "red-3 red-3 red-3", cards=cards)
    assert act(game, "draw") == "0: no-card, 0: pass"
    act(game, "draw")
    assert act(game, "play red-draw-two").endswith("reshuffle 1, 1: take red-5, 1: skip")
    assert hand(game, 1) == "red-3 red-3 red-3 red-5"


def test_an_item_box_with_no_card_to_flip_gets_a_colour():
    cards = only(wild_item_box=1, red_1=1, red_3=2, red_5=1)
    game = deal("wild-item-box red-1", "red-3 red-3", cards=cards)
    assert act(game, "play wild-item-box", "stay-silent", "catch").endswith("0: no-card")
    for table in (game, Game.from_view(game.view(0), Random(0), record=True)):
        act(table, "color red")
        assert (table.top.name, asked(table)) == ("wild-item-box", "1: play red-3, draw")
