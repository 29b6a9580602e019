from random import Random

import pytest

from tests.sdk.rules.stacked import act, asked, deal, leave, only, sizes
from unoarena.rules import Game, IllegalActionError

B, C, D = "red-3 blue-3 green-3", "red-4 blue-4 green-4", "red-6 blue-6 green-6"


@pytest.mark.parametrize(
    ("base", "last", "drawn", "points"),
    [
        ("wilderness", "red-1", 0, 70),
        ("wilderness", "red-skip", 0, 70),
        ("wilderness", "wild", 0, 70),
        ("wilderness", "red-draw-two", 2, 73),
        ("wilderness", "wild-draw-four", 4, 80),
        ("zelda", "wild-triforce", 0, 70),
        ("mario-kart", "wild-item-box", 0, 70),
    ],
)
def test_after_the_last_card_only_its_penalty_happens(base, last, drawn, points):
    pile = [f"green-{number}" for number in (1, 2, 3, 4)]
    game = deal(last, "blue-skip", "wild-draw-four", pile=" ".join(pile), base=base)
    assert act(game, f"play {last}").split(", ") == [
        f"0: play {last}",
        *(f"1: take {card}" for card in pile[:drawn]),
        *("0: round-end", f"0: score {points}", "0: game-end"),
    ]
    assert (game.winner, game.scores, game.legal_actions()) == (0, (points, 0, 0), ())


@pytest.mark.parametrize(
    ("held", "winner"), [("blue-1 green-2 green-1", 0), ("blue-2 green-2 green-1", 2)]
)
def test_at_the_turn_limit_the_cheapest_hand_nearest_the_dealers_left_wins(held, winner):
    game = deal(*held.split(), cards=only(red_5=1, **dict.fromkeys(held.split(), 1)))
    assert game.winner == winner
    assert [event.kind for event in game.events].count("pass") == 1000
    assert game.events[-4].kind == "turn-limit"


@pytest.mark.parametrize("effect", ["demand 1 or-draw 1", "penalty 1"])
def test_an_endless_chain_of_answers_stops_at_the_turn_limit(effect):
    cards = only(red_1=12, red_5=1) | {"1": {"count": 0, "effects": ["draw self 1", effect]}}
    game = deal(*["red-1 red-1 red-1"] * 2, cards=cards, house_rules=["stacking"])
    while not game.over:
        game.apply(game.legal_actions()[0])
    assert [event.kind for event in game.events].count("play") == 1000


@pytest.mark.parametrize(("target", "over"), [(9, True), (10, False)])
def test_a_points_game_ends_on_reaching_the_target(target, over):
    game = deal("red-1", "blue-9", game={"scoring": "points", "target": target})
    assert ("0: round-start 2" not in act(game, "play red-1")) == over
    assert game.events[6].amount == 9


def test_the_default_target_is_500_and_the_deal_passes_left():
    game = Game("wilderness", 3, seed=1, dealer=2, scoring="points")
    winner = game.play_out(Random(1))
    dealers = [event.seat for event in game.events if event.kind == "round-start"]
    assert len(dealers) > 2
    assert dealers == [(2 + number) % 3 for number in range(len(dealers))]
    assert game.scores[winner] >= 500 > game.scores[winner] - game.events[-2].amount


def test_in_low_score_each_adds_their_own_cards_and_the_lowest_wins():
    game = deal("red-1", "blue-9", "blue-2", game={"scoring": "low-score", "target": 9})
    act(game, "play red-1")
    assert (game.scores, game.winner) == ((0, 9, 2), 0)


def test_a_tie_for_the_low_score_means_another_round_for_all():
    game = deal("red-1", "blue-9", "blue-0", game={"scoring": "low-score", "target": 9})
    assert "2: score 0, 0: round-start 2, 1: deal" in act(game, "play red-1")


def test_a_leavers_cards_go_under_the_pile_and_play_passes_it_by():
    game = deal("red-1 red-2 blue-1", B, C)
    held = game.hand(1)
    assert leave(game, 1) == "1: leave"
    assert game.draw_pile[-3:] == held
    act(game, "play red-1")
    assert game.seat == 2
    with pytest.raises(IllegalActionError, match="not in a running game"):
        game.leave(1)


@pytest.mark.parametrize("before", [[], ["draw"]])
def test_leaving_in_ones_turn_passes_it_on(before):
    game = deal("red-1 red-2 blue-1", B, C, pile="red-9")
    act(game, *before)
    assert (leave(game, 0), game.seat) == ("0: leave", 1)


def test_a_leaver_who_owes_a_colour_names_the_last():
    game = deal("wild red-2 blue-1", B, C)
    act(game, "play wild")
    assert leave(game, 0) == "0: leave, 0: color blue"
    assert asked(game) == "1: play blue-3, draw"


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("leaver", "after", "seat"), [(0, [0, 3, 3], 1), (1, [2, 0, 3], 2)])
def test_a_wild_draw_four_lapses_when_either_side_leaves(named, leaver, after, seat):
    game = deal("wild-draw-four red-2 blue-1", B, C)
    act(game, "play wild-draw-four", *["color blue"] * named)
    leave(game, leaver)
    if game.color is None:
        act(game, "color blue")
    assert (sizes(game), game.seat, game.view(seat).penalty) == (after, seat, 0)


@pytest.mark.parametrize("card", ["red-draw-two", "red-skip"])
def test_a_penalty_aimed_at_a_leaver_passes_to_nobody(card):
    game = deal(f"{card} red-2", "red-3 blue-3", "red-4 blue-4")
    act(game, f"play {card}")
    leave(game, 1)
    act(game, "call-uno")
    assert (sizes(game), game.seat) == ([1, 0, 2], 2)


def test_a_leaver_lets_a_silence_go_and_the_next_is_asked():
    game = deal("red-1 red-2", "red-3 blue-3", "red-4 blue-4")
    act(game, "play red-1", "stay-silent")
    assert (leave(game, 1), asked(game)) == ("1: leave, 1: let-go", "2: catch, let-go")


def test_a_leaver_cannot_be_aimed_at():
    game = deal("wild-item-box red-1 red-2", B, C, D, pile="green-1", base="mario-kart")
    act(game, "play wild-item-box")
    leave(game, 2)
    assert asked(game) == "0: target 1, target 3"


def test_two_seats_left_play_reverse_as_two_do():
    game = deal("red-reverse red-1 red-2", B, C)
    leave(game, 1)
    act(game, "play red-reverse")
    assert game.seat == 0


def test_the_deal_skips_a_leaver():
    game = deal("red-2", "red-1", "blue-9", game={"scoring": "points"})
    leave(game, 0)
    assert "1: round-start 2, 2: deal" in act(game, "play red-1")
    assert game.hand(0) == ()


def test_the_last_seat_left_wins():
    game = deal("red-1 red-2 blue-1", B, C, game={"scoring": "points"})
    leave(game, 2)
    assert leave(game, 0) == "0: leave, 1: game-end"
