import pytest

from tests.sdk.rules.stacked import act, asked, deal, hand, leave, only, sizes

B, C = "red-3 blue-3 green-3", "red-4 blue-4 green-4"
FOUR = "play wild-draw-four"


def test_draw_twos_stack_and_never_with_a_wild_draw_four():
    second = "blue-draw-two wild-draw-four blue-3"
    game = deal("red-draw-two red-1 blue-2", second, C, house_rules=["stacking"])
    act(game, "play red-draw-two")
    assert asked(game) == "1: play blue-draw-two, accept"
    assert "2: accept" in act(game, "play blue-draw-two")
    assert (sizes(game), game.seat) == ([2, 2, 7], 0)


@pytest.mark.parametrize(
    ("named", "answer", "after"),
    [
        ("blue", "accept", [2, 2, 11]),
        ("blue", "challenge", [2, 10, 3]),
        ("green", "challenge", [2, 2, 13]),
    ],
)
def test_only_the_last_of_a_stack_is_challenged_and_for_the_sum(named, answer, after):
    second = "wild-draw-four blue-draw-two red-3"
    game = deal("wild-draw-four red-1 red-2", second, C, house_rules=["stacking"])
    act(game, FOUR, f"color {named}")
    assert asked(game) == "1: play wild-draw-four, challenge, accept"
    act(game, FOUR, "color red")
    assert game.view(2).penalty == 8
    act(game, answer)
    assert sizes(game) == after


def test_a_last_card_on_a_stack_passes_the_whole_sum_on():
    cards = ("red-draw-two red-draw-two", "blue-draw-two blue-1")
    game = deal(*cards, house_rules=["stacking"])
    act(game, "play red-draw-two", "call-uno", "play blue-draw-two", "call-uno")
    act(game, "play red-draw-two")
    assert (game.winner, sizes(game)) == (0, [0, 7])


def test_a_stack_aimed_at_a_leaver_is_gone():
    hands = ("red-draw-two red-draw-two red-2", "blue-draw-two red-3 blue-3")
    game = deal(*hands, "green-draw-two red-4 blue-4", house_rules=["stacking"])
    act(game, "play red-draw-two", "play blue-draw-two")
    leave(game, 2)
    act(game, "play red-draw-two", "call-uno")
    assert sizes(game) == [1, 4, 0]


def test_an_opening_draw_two_cannot_be_stacked_on():
    game = deal("blue-draw-two red-1 red-2", B, top="red-draw-two", house_rules=["stacking"])
    assert (sizes(game), game.seat) == ([5, 3], 1)


def test_a_seven_swaps_hands_and_only_the_two_see_the_cards():
    game = deal("red-7 red-2 red-1", B, C, house_rules=["seven-o"])
    act(game, "play red-7", "target 2")
    assert (hand(game, 0), hand(game, 2)) == ("red-4 green-4 blue-4", "red-1 red-2")
    seen = [
        [e.card for e in game.view(s).events if e.kind == "receive" and e.card] for s in range(3)
    ]
    assert seen == [list(game.hand(0)), [], list(game.hand(2))]


@pytest.mark.parametrize("top", ["red-5", "red-reverse"])
def test_a_zero_passes_hands_in_the_direction_of_play(top):
    hands = ["red-0 red-1 red-2", B, C]
    game = deal(*hands[:: 1 if top == "red-5" else -1], top=top, house_rules=["seven-o"])
    act(game, "play red-0")
    assert (hand(game, 1), game.seat) == ("red-1 red-2", 1)


@pytest.mark.parametrize("card", ["red-7", "red-0"])
def test_a_last_seven_or_zero_just_wins(card):
    game = deal(card, "blue-1", house_rules=["seven-o"])
    assert act(game, f"play {card}").startswith(f"0: play {card}, 0: round-end")


def test_uno_is_settled_before_a_swap_and_the_receiver_owes_no_call():
    game = deal("red-7 red-1", "red-3 blue-3", house_rules=["seven-o"])
    act(game, "play red-7", "call-uno")
    assert asked(game) == "1: play red-1, draw"


def test_drawing_goes_on_until_a_playable_card():
    pile = "blue-1 green-2 red-9"
    game = deal("red-1 red-2 blue-2", B, pile=pile, house_rules=["draw-until-playable"])
    act(game, "draw")
    assert (sizes(game), asked(game)) == ([6, 3], "0: play red-9, pass")


def test_drawing_stops_when_the_cards_run_out():
    cards = only(red_1=2, red_5=1, blue_2=2)
    game = deal("red-1", "red-1", cards=cards, house_rules=["draw-until-playable"])
    assert act(game, "draw") == "0: draw blue-2, 0: draw blue-2, 0: no-card, 0: pass"


def test_must_play_forbids_drawing_with_a_playable_card():
    assert asked(deal("red-1 red-2 blue-2", B, house_rules=["must-play"])) == (
        "0: play red-1, play red-2"
    )


@pytest.mark.parametrize(
    ("base", "rest", "legal"),
    [
        ("wilderness", "red-1 blue-1", False),
        ("wilderness", "wild blue-5", True),
        ("zelda", "wild blue-5", False),
        ("zelda", "wild-draw-four blue-5", False),
    ],
)
def test_no_bluff_allows_only_an_honest_wild_draw_four(base, rest, legal):
    game = deal(f"wild-draw-four {rest}", B, C, base=base, house_rules=["no-bluff"])
    assert (FOUR in asked(game)) == legal
    if legal:
        act(game, FOUR, "color blue")
        assert (sizes(game), game.seat) == ([2, 7, 3], 2)


@pytest.mark.parametrize(
    ("effects", "answers", "after", "seat"),
    [
        (["draw next 3"], [], [3, 7, 4], 1),
        (["draw previous 3"], [], [3, 4, 7], 1),
        (["draw self 1"], [], [4, 4, 4], 1),
        (["draw others 2"], [], [3, 6, 6], 1),
        (["draw chosen 1", "swap-hands"], ["target 2"], [5, 4, 3], 1),
        (["draw-until-color next"], [], [3, 7, 4], 1),
        (["skip", "reverse"], [], [3, 4, 4], 1),
        (["reverse", "draw next 1"], [], [3, 4, 5], 2),
        (["play-again"], [], [3, 4, 4], 0),
        (["discard-color"], [], [1, 4, 4], 1),
        (["penalty 5"], [], [3, 9, 4], 2),
        (["demand 1 2 or-draw 1"], [], [3, 5, 4], 2),
    ],
)
def test_a_new_card_does_what_its_effects_say(effects, answers, after, seat):
    hands = ("red-new red-1 red-2 blue-1", f"{B} blue-7", f"{C} blue-8")
    cards = {"new": {"count": 1, "effects": effects}}
    game = deal(*hands, pile="green-1 wild red-9", cards=cards)
    act(game, "play red-new", *answers)
    assert (sizes(game), game.seat, game.top.name) == (after, seat, "red-new")


def test_discarding_the_whole_hand_wins_the_round():
    cards = {"wild-shed": {"count": 1, "effects": ["discard-color", "penalty 2"]}}
    game = deal("wild-shed blue-1 blue-2", B, cards=cards)
    act(game, "play wild-shed", "color blue")
    assert (game.winner, sizes(game)) == (0, [0, 3])
