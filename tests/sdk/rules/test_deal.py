import hashlib
import re
from collections import Counter
from itertools import count, permutations

import pytest

from tests.sdk.rules.stacked import act, asked, deal, hand, opening, sizes
from tests.support.project import doc
from unoarena.rules import VARIANTS, Game, get_variant
from unoarena.rules._shuffle import shuffle

HANDS = ("red-1 red-2 blue-1", "red-3 red-4 blue-2", "red-6 red-7 blue-3")


@pytest.mark.parametrize(
    ("name", "wilds"),
    [
        ("classic", {"wild": 4, "wild-draw-four": 4}),
        ("zelda", {"wild": 4, "wild-draw-four": 4, "wild-triforce": 4}),
        ("Mario Kart", {"wild-draw-four": 4, "wild-item-box": 8}),
    ],
)
def test_an_edition_has_its_cards_and_points(name, wilds):
    wanted = {(wild, 50): copies for wild, copies in wilds.items()}
    for color in ("red", "yellow", "green", "blue"):
        wanted |= {(f"{color}-{n}", n): 2 if n else 1 for n in range(10)}
        wanted |= {(f"{color}-{symbol}", 20): 2 for symbol in ("skip", "reverse", "draw-two")}
    assert Counter((card.name, card.points) for card in get_variant(name).deck) == wanted


@pytest.mark.parametrize("name", VARIANTS)
def test_seven_cards_go_round_one_at_a_time_from_the_dealers_left(name):
    deck = get_variant(name).deck
    game = Game(name, 3, dealer=1, deck=deck)
    assert [game.hand(seat) for seat in (2, 0, 1)] == [deck[i:21:3] for i in range(3)]
    assert game.events[22].card == deck[21]


def test_the_highest_number_deals_and_tied_seats_cut_again():
    ties = 0
    for seed in range(60):
        game = Game("zelda", 5, seed=seed)
        cuts, tied = [event for event in game.events if event.kind == "cut"], list(range(5))
        while cuts:
            assert [cut.seat for cut in cuts[: len(tied)]] == tied
            numbers = {cut.seat: cut.card.number or 0 for cut in cuts[: len(tied)]}
            cuts = cuts[len(tied) :]
            tied = [seat for seat in tied if numbers[seat] == max(numbers.values())]
            ties += len(tied) > 1
        assert tied == [game.dealer]
    assert ties


@pytest.mark.parametrize("base", ["wilderness", "mario-kart"])
@pytest.mark.parametrize(
    ("top", "first", "direction", "held"),
    [
        ("red-5", 0, 1, 3),
        ("red-skip", 1, 1, 3),
        ("red-draw-two", 1, 1, 5),
        ("red-reverse", 2, -1, 3),
    ],
)
def test_the_card_turned_up_acts(base, top, first, direction, held):
    game = deal(*HANDS, top=top, base=base)
    assert (game.seat, game.direction, sizes(game)) == (first, direction, [held, 3, 3])


def test_on_an_opening_wild_the_first_player_names_the_colour_and_begins():
    game = deal(*HANDS, top="wild")
    assert (game.color, act(game, "color blue")) == (None, "0: color blue")
    assert asked(game) == "0: play blue-1, draw"


def test_on_an_opening_item_box_the_dealer_names_the_colour_and_nothing_is_flipped():
    game = deal(*HANDS, top="wild-item-box", base="mario-kart")
    assert act(game, "color blue") == "2: color blue"
    assert asked(game) == "0: play blue-1, draw"


def test_a_wild_draw_four_turned_up_twice_is_shuffled_back_twice():
    twice = "2: turn-up wild-draw-four, 2: put-back wild-draw-four, " * 2
    games = (deal(*HANDS, top="wild-draw-four", game={"seed": seed}) for seed in range(500))
    game = next(game for game in games if opening(game).startswith(twice + "2: turn-up red-"))
    assert [card.name for card in game.draw_pile].count("wild-draw-four") == 4
    assert len(game.discards) == 1


def test_zelda_turns_up_cards_until_a_number_and_none_acts():
    turned = "red-skip wild-draw-four blue-draw-two red-reverse red-9"
    game = deal(*HANDS, top=turned, base="zelda")
    assert " ".join(card.name for card in game.discards) == turned
    assert (game.seat, game.direction, hand(game, 0)) == (0, 1, HANDS[0])


def documented_shuffle(cards, seed, number):
    """Written from docs/reference/rules.md, and sharing nothing with the engine."""
    cards = list(cards)
    stream = iter(hashlib.shake_256(seed + number.to_bytes(4, "big")).digest(5000))
    for i in range(len(cards) - 1, 0, -1):
        j = next(b for b in stream if b < 256 - 256 % (i + 1)) % (i + 1)
        cards[i], cards[j] = cards[j], cards[i]
    return cards


def test_the_documented_test_vector_is_what_the_engine_deals():
    page = doc("reference/rules")
    numbers, cards = re.findall(r"^(?:numbers|cards): +(.+)$", page, re.MULTILINE)
    seed = (7).to_bytes(32, "big")
    assert documented_shuffle(range(10), seed, 0) == [int(n) for n in numbers.split()]
    deck = documented_shuffle(get_variant("wilderness").deck, seed, 0)
    assert [card.name for card in deck[:6]] == cards.split()
    dealt = [e.card for e in Game("wilderness", 2, seed=7, dealer=1).events if e.kind == "deal"]
    assert dealt == deck[:14]


def test_cuts_deals_and_reshuffles_follow_the_documented_shuffle():
    game = Game("zelda", 10, seed=3)
    seed, deck = bytes.fromhex(game.seed), game.variant.deck
    for kind, number in (("cut", 0), ("deal", 1)):
        cards = [event.card for event in game.events if event.kind == kind]
        assert cards == documented_shuffle(deck, seed, number)[: len(cards)]
    while "reshuffle" not in (kinds := [event.kind for event in game.events]):
        game.apply(game.legal_actions()[0])
    start = kinds.index("reshuffle")
    laid = [event.card for event in game.events[:start] if event.kind in ("turn-up", "play")]
    drawn = [event.card for event in game.events[start:] if event.kind in ("draw", "take")]
    assert [*drawn, *game.draw_pile] == documented_shuffle(laid[:-1], seed, 2)


@pytest.mark.parametrize("size", [0, 1, 2, 129, 255])
def test_any_size_of_pile_is_shuffled_as_documented(size):
    for number in range(20):
        cards = list(range(size))
        shuffle(cards, bytes(32), number)
        assert cards == documented_shuffle(range(size), bytes(32), number)


def test_every_order_is_equally_likely():
    seen, numbers = Counter(), count()
    for _ in range(12_000):
        cards = [0, 1, 2, 3]
        shuffle(cards, bytes(32), next(numbers))
        seen[tuple(cards)] += 1
    chi_squared = sum((seen[order] - 500) ** 2 / 500 for order in permutations(range(4)))
    assert chi_squared < 49.7  # The 99.9% point at 23 degrees of freedom.
