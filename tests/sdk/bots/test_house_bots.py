import ast
import sys
from collections import Counter
from pathlib import Path
from random import Random as Generator

import pytest

import unoarena
from tests.support.authoring import forgetting_bots
from tests.support.project import PROJECT
from unoarena import Game, bots, testing
from unoarena._authoring.loading import load_bot
from unoarena._core.variant_files import parse_variant, read_variant
from unoarena.bots import Champion, Greedy, Random, Searcher, Tactician
from unoarena.bots._deck import deck_of
from unoarena.bots._memory import Memory
from unoarena.bots.samples.bully import Bully
from unoarena.bots.samples.sly import Sly
from unoarena.rules import VARIANTS, get_variant
from unoarena.rules._house_rules import HOUSE_RULES

FOLDER = Path(bots.__file__).parent
FILES = sorted((PROJECT / "examples" / "variants").glob("*.toml"))
EVERY_VARIANT = [*map(get_variant, VARIANTS), *map(read_variant, FILES)]


class Hasty(Searcher):
    deals = 2


def ask(bot, view, heard=0):
    for event in view.events[heard:]:
        bot.observe(event)
    return bot.decide(view)


def play(game, kinds):
    """The winner. `Game.apply` raises on an illegal answer."""
    players, heard = [kind() for kind in kinds], [0] * game.seats
    for seat, player in enumerate(players):
        player.rng.seed(f"{game.seed}{seat}")
    while not game.over:
        seat, view = game.seat, game.view(game.seat)
        game.apply(ask(players[seat], view, heard[seat]))
        heard[seat] = len(view.events)
    return game.winner


def stacked(first, second, top, draws="", actions=()):
    """Two seats in Wilderness; seat 0 begins."""
    variant = get_variant("wilderness")
    dealt = [name for pair in zip(first.split(), second.split(), strict=True) for name in pair]
    named = [*dealt, top, *draws.split()]
    rest = Counter(map(str, variant.deck)) - Counter(named)
    game = Game(variant, 2, dealer=1, deck=[*named, *rest.elements()], seed=0)
    for action in actions:
        game.apply(action)
    return game


def answer(kind, game):
    bot = kind()
    bot.rng.seed(0)
    return str(ask(bot, game.view(game.seat)))


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted([*FOLDER.glob("*.py"), *FOLDER.glob("samples/*.py")])
        if path.name not in ("__init__.py", "_simple.py")
    ],
    ids=lambda path: path.name,
)
def test_those_that_authors_may_copy_use_only_the_public_sdk(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    for node in nodes:
        if isinstance(node, ast.Import):
            assert {alias.name for alias in node.names} <= sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom) and node.module == "unoarena":
            assert {alias.name for alias in node.names} <= set(unoarena.__all__)
        elif isinstance(node, ast.ImportFrom):
            sibling = node.module.startswith("unoarena.bots._") and path.parent == FOLDER
            assert sibling or node.module.split(".")[0] in sys.stdlib_module_names
        elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            assert ast.unparse(node.value) == "self" or node.attr in defined, ast.unparse(node)
            assert not hasattr(unoarena.Bot, node.attr)


@pytest.mark.parametrize("variant", EVERY_VARIANT, ids=str)
@pytest.mark.parametrize("scoring", ["round", "points", "low-score"])
def test_every_answer_is_legal(variant, scoring):
    for seats in sorted({2, 3, 5, variant.max_seats}):
        kinds = [Hasty, Champion, Tactician, Bully, Sly, Random] * 2
        game = Game(variant, seats, seed=seats, scoring=scoring, target=120)
        assert play(game, kinds[:seats]) in range(seats)


@pytest.mark.parametrize("rule", HOUSE_RULES)
def test_every_answer_is_legal_under_each_house_rule(rule):
    variant = parse_variant(f'name = "ours"\nbase = "zelda"\nhouse_rules = ["{rule}"]')
    for seats in (2, 3, 4):
        kinds = [Hasty, Bully, Tactician, Random][:seats]
        assert play(Game(variant, seats, seed=seats), kinds) in range(seats)


@pytest.mark.parametrize("kind", [Tactician, Searcher, Champion])
@pytest.mark.parametrize("top", ["red-9", "wild"])
def test_they_answer_a_made_up_view_without_having_observed(kind, top):
    view = testing.make_view("red-1 red-2 blue-9 blue-3 wild", top)
    assert kind().decide(view) in view.legal_actions


@pytest.mark.parametrize("kind", [Tactician, Hasty])
def test_they_play_on_when_seats_leave(kind):
    for seed in range(10):
        game = Game("mario-kart", 4, seed=seed)
        game.leave(1)
        game.leave(seed % 2 + 2)
        assert play(game, [kind] * 4) in (0, 3 - seed % 2)


@pytest.mark.parametrize("variant", EVERY_VARIANT, ids=str)
def test_the_count_of_cards_stays_true(variant):
    deck = deck_of(variant)
    for seed in range(3):
        game, rng = Game(variant, 4, seed=seed, scoring="points", target=150), Generator(seed)
        memory, heard, player = Memory(deck, 4), 0, Bully()
        while not game.over:
            view = game.view(0)
            memory.follow(view.events[heard:])
            heard = len(view.events)
            unseen = memory.unseen(view.hand)
            cards = [card for bit, card in enumerate(deck.cards) if unseen >> bit & 1]
            assert tuple(cards) == view.unseen
            assert tuple(len(seat.ruled_out) for seat in memory.seats) == view.hand_sizes
            if rng.random() < 0.1:
                game.apply(rng.choice(game.legal_actions()))
            else:
                game.apply(player.decide(game.view(game.seat)))


BLUES = "blue-1 blue-2 blue-3 blue-4 blue-6 blue-7 blue-8"


def test_a_draw_rules_out_the_cards_that_would_have_matched():
    mine = "red-5 red-1 red-2 green-1 green-2 yellow-1 yellow-2"
    view = stacked(mine, BLUES, "red-9", "green-8", ["play red-5"]).view(0)
    memory = Memory(deck_of(view.variant), 2)
    memory.follow(view.events)
    for seed in range(20):
        hand = memory.guess_hands(view, memory.unseen(view.hand), Generator(seed))[1]
        assert len(hand) == 8
        assert not any(card.color == "red" or card.number == 5 for card in hand)


@pytest.mark.parametrize("kind", [Tactician, Searcher])
def test_they_find_a_run_of_skips_that_goes_out(kind):
    mine = "red-skip red-reverse red-draw-two green-reverse green-skip yellow-skip yellow-3"
    game = stacked(mine, BLUES, "red-9")
    assert play(game, [kind, Random]) == 0
    assert {event.seat for event in game.events if event.kind in ("play", "draw")} == {0}


def test_it_keeps_a_wild_while_another_card_will_do():
    game = stacked("wild red-1 red-2 green-1 green-2 yellow-1 yellow-2", BLUES, "red-9")
    assert answer(Tactician, game) in ("play red-1", "play red-2")


def test_it_challenges_a_full_hand_unless_told_not_to():
    class Meek(Tactician):
        challenges = False

    mine = "wild-draw-four red-1 red-2 green-1 green-2 yellow-1 yellow-2"
    game = stacked(mine, BLUES, "red-9", actions=["play wild-draw-four", "color red"])
    assert (answer(Tactician, game), answer(Meek, game)) == ("challenge", "accept")


def test_it_accepts_from_a_seat_that_had_to_draw_the_card():
    mine = "red-1 red-2 red-3 green-1 green-2 yellow-1 yellow-2"
    actions = ["play red-2", "play wild-draw-four", "color blue"]
    game = stacked(mine, BLUES.replace("blue-2", "blue-9"), "red-9", "wild-draw-four", actions)
    assert answer(Tactician, game) == "accept"


def test_it_bluffs_less_against_a_seat_that_challenges():
    class Doubter(Random):
        def challenge(self, view):
            return True

    def bluffs(opponent):
        count = 0
        for seed in range(12):
            game = Game(seed=seed, scoring="points", target=1500)
            players, heard = [Tactician(), opponent()], [0, 0]
            players[1].rng.seed(seed)
            while not game.over:
                seat, view = game.seat, game.view(game.seat)
                action = ask(players[seat], view, heard[seat])
                heard[seat] = len(view.events)
                if seat == 0 and str(action) == "play wild-draw-four":
                    count += any(card.color == view.color for card in view.hand)
                game.apply(action)
        return count

    assert 3 * bluffs(Doubter) < bluffs(Random)


@pytest.mark.parametrize(
    ("kind", "opponent", "at_least"),
    [(Tactician, Random, 0.69), (Tactician, Greedy, 0.6), (Sly, Greedy, 0.54)],
)
def test_they_beat_the_baselines(kind, opponent, at_least):
    wins = [play(Game(seed=n, dealer=n % 2), [kind, opponent]) == 0 for n in range(600)]
    assert sum(wins) / len(wins) >= at_least


def test_the_search_changes_moves_and_repeats_with_its_seed():
    def events(kind, seed):
        game = Game(seed=seed)
        play(game, [kind, Tactician])
        return game.events

    searched = [events(Searcher, seed) for seed in range(4)]
    assert searched == [events(Searcher, seed) for seed in range(4)]
    assert searched != [events(Tactician, seed) for seed in range(4)]


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("tactician", "Tactician"),
        ("searcher", "Searcher"),
        (str(FOLDER / "samples" / "sly.py"), "Sly"),
        (str(FOLDER / "samples" / "bully.py"), "Bully"),
    ],
    ids=["tactician", "searcher", "sly", "bully"],
)
def test_they_load_as_commands_load_them(spec, name):
    with forgetting_bots():
        assert load_bot(spec).bot.__name__ == name
