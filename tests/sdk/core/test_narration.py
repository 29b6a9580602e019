from dataclasses import replace
from random import Random

import pytest

from unoarena import Event, EventKind, Game, GameLog, Variant
from unoarena._core.narration import event_groups, events_seen_by, follow, narrate_group
from unoarena.rules import VARIANTS, get_variant

NAMES = ["ada", "bob", "cy", "dee"]


def _with_moving_hands():
    design = get_variant("wilderness")._design
    for symbol, effect in [("7", "swap-hands"), ("0", "pass-hands"), ("1", "discard-color")]:
        design = design.changing(symbol, lambda rule, e=effect: replace(rule, effects=(e,)))
    return Variant("moving-hands", design)


ALL = [*map(get_variant, VARIANTS), _with_moving_hands()]


def _play(variant, seed):
    """A finished game, and the table at each decision by the number of events so far."""
    game, rng, tables = Game(variant, 4, seed=seed, scoring="points", target=150), Random(seed), {}
    while not game.over:
        hands = tuple(game.hand(seat) for seat in range(4))
        table = (game.top, game.color, game.direction, len(game.draw_pile), game.scores)
        tables[len(game._table.events)] = (hands, table)
        if len(tables) == 40 and seed % 2:
            game.leave(1)
        else:
            actions = game.legal_actions()
            game.apply(actions[0] if rng.random() < 0.6 else rng.choice(actions))
    return GameLog.from_game(game, NAMES), tables


@pytest.mark.parametrize("variant", ALL, ids=str)
@pytest.mark.parametrize("seed", range(6))
def test_following_events_gives_the_engines_table(variant, seed):
    log, tables = _play(variant, seed)
    whole = list(follow(log.events, variant, 4))
    seen = list(follow(events_seen_by(log, 2), variant, 4))
    for count, (hands, table) in tables.items():
        for scene in whole[count - 1], seen[count - 1]:
            assert (
                scene.top,
                scene.color,
                scene.direction,
                scene.draw_pile_size,
                scene.scores,
            ) == table
            assert list(map(len, scene.hands)) == list(map(len, hands))
        assert whole[count - 1].hands == hands
        assert seen[count - 1].hands[2] == hands[2]
        for known, hand in zip(seen[count - 1].hands, hands, strict=True):
            assert set(known) <= {None, *hand}


def test_every_kind_of_event_has_a_sentence_of_its_own():
    zelda = get_variant("zelda")
    fields = {"card": zelda.card("red-5"), "color": "red", "target": 1, "amount": 3}
    sentences = {narrate_group([Event(kind, 0, **fields)], NAMES, zelda) for kind in EventKind}
    assert len(sentences) == len(EventKind)
    assert "ada has no card that answers the Triforce." in sentences
    assert "ada swaps hands with bob." in sentences


@pytest.mark.parametrize(
    ("card", "item"),
    [
        ("red-1", "Mushroom"),
        ("yellow-1", "Banana Peel"),
        ("green-skip", "Green Shell"),
        ("blue-1", "Lightning"),
        ("wild-item-box", "Bob-omb"),
    ],
)
def test_a_flip_names_its_item(card, item):
    variant = get_variant("mario-kart")
    assert item in narrate_group([Event(EventKind.FLIP, 0, variant.card(card))], NAMES, variant)


def test_a_deal_is_one_sentence_a_seat_and_hides_other_hands():
    log, _ = _play(ALL[0], 0)
    told = [
        narrate_group(group, NAMES, log.variant) for group in event_groups(events_seen_by(log, 0))
    ]
    dealt = sorted([sentence for sentence in told if "is dealt" in sentence][:4])
    assert dealt[0].count(",") == 6
    assert dealt[1:] == [f"{name} is dealt 7 cards." for name in NAMES[1:]]


def test_a_name_is_never_read_as_a_template():
    event = Event(EventKind.DRAW, 0)
    assert narrate_group([event], ["{card}"], ALL[0]) == "{card} draws a card."


def test_the_readers_own_seat_is_addressed():
    zelda = get_variant("zelda")
    fields = {"card": zelda.card("green-5"), "color": "red", "target": 1, "amount": 3}
    told = {narrate_group([Event(kind, 0, **fields)], NAMES, zelda, 0) for kind in EventKind}
    assert {
        *("You pass.", "You go again.", "You miss a turn.", "You are dealt green-5."),
        *("You have one card left, and stay silent.", "You forfeit and leave the game."),
        *("You catch bob for not calling UNO.", "You were honest: the challenge fails."),
        "You flip green-5: Green Shell, so an opponent of your choice draws 1.",
    } <= told
    aim = Event(EventKind.TARGET, 0, target=1)
    assert narrate_group([aim], NAMES, zelda, 1) == "ada aims at you."
