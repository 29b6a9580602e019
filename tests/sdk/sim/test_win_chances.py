import os
import subprocess
import sys
from random import Random

import pytest

from tests.sdk.rules.stacked import deal, only, variant
from unoarena import Game, UnoArenaError, sim, testing
from unoarena.bots import Greedy
from unoarena.bots import Random as RandomBot
from unoarena.sim._jit import cache_folder


def near(chance, playouts):
    return pytest.approx(chance, abs=4 * (chance * (1 - chance) / playouts) ** 0.5)


def test_a_sure_win_is_certain_and_a_finished_game_has_its_winner():
    game = deal("red-skip red-2", "blue-1 blue-2")
    assert sim.win_chances(game) == sim.win_chances(game.view(0)) == (1, 0)
    for action in ("play red-skip", "call-uno", "play red-2"):
        game.apply(action)
    assert sim.win_chances(game, 5) == (1, 0)


def test_a_game_gives_the_hands_but_not_the_order_of_the_pile():
    games = [deal("red-1 blue-2", "red-3 blue-4", pile=pile) for pile in ("wild", "green-1")]
    assert sim.win_chances(games[0], seed=1) == sim.win_chances(games[1], seed=1)
    game = deal("red-1", "red-3")
    assert sim.win_chances(game, action="draw", seed=0)[0] < 0.2 < sim.win_chances(game)[0] == 1


def test_a_view_deals_each_unseen_card_with_its_true_chance():
    """Seat 1 wins at once if it holds the red 1, one of four unseen cards, and loses otherwise."""
    cards = only(red_5=1, red_2=1, red_4=1, red_1=1, blue_9=3)
    small = variant(cards=cards, hand_size=1)
    view = testing.make_view("red-2 red-4", "red-5", opponents=[1], variant=small)
    assert sim.win_chances(view, 20_000, seed=0)[1] == near(1 / 4, 20_000)


def test_a_made_up_view_with_nothing_to_play_draws():
    view = testing.make_view("blue-1", "red-5")
    assert sim.win_chances(view, seed=0) == sim.win_chances(view, action="draw", seed=0)


def test_a_view_tells_nothing_of_the_hidden_cards_and_keeps_those_that_were_shown():
    game = Game("zelda", 3, seed=4)
    view = game.view(game.seat)
    other = Game.from_view(view, Random(0), record=True).view(view.seat)
    assert sim.win_chances(other, seed=3) == sim.win_chances(view, seed=3)

    game = deal("wild-draw-four green-1 green-2", "green-3 green-4 green-5")
    for action in ("play wild-draw-four", "color green", "challenge", "play green-1", "call-uno"):
        game.apply(action)
    assert sim.win_chances(game.view(1), policy="greedy", action="play green-3") == (1, 0)


@pytest.mark.parametrize("bot", [Greedy, RandomBot])
def test_the_policies_win_as_often_as_the_house_bots_of_their_names(bot):
    game = deal(
        "wild red-1 red-1 blue-1",
        "green-2 green-3 blue-4 blue-5",
        base="mario-kart",
        cards={"wild": 2},
    )
    rng, games = Random(0), 600
    hands = {1: game.hand(1)}
    deals = (Game.from_view(game.view(0), rng, hands=hands, record=True) for _ in range(games))
    wins = sum(testing.play(each, [bot, bot], seed=n) == 0 for n, each in enumerate(deals))
    assert wins / games == near(sim.win_chances(game, 20_000, policy=bot.__name__)[0], games)


@pytest.mark.parametrize("name", ["wilderness", "zelda", "mario-kart"])
def test_the_policies_are_in_order_of_strength(name):
    def share(policy, other):
        games = (Game(name, seed=seed // 2, dealer=seed % 2) for seed in range(200))
        seats = [[policy, other], [other, policy]]
        results = [[sim.win_chances(g, 50, policy=s, seed=0) for s in seats] for g in games]
        return sum(first[0] + second[1] for first, second in results) / 400

    assert share("heuristic", "greedy") > 0.6
    assert share("greedy", "random") > 0.52


def test_the_heuristic_challenges_a_large_hand_and_keeps_its_wild():
    def chosen(game):
        """With one seed, only the action that the policy takes gives the same playouts."""
        free = sim.win_chances(game, 300, seed=0)
        same = [
            x for x in game.legal_actions() if sim.win_chances(game, 300, action=x, seed=0) == free
        ]
        return str(*same)

    game = deal(
        "wild-draw-four " + "blue-1 blue-2 blue-3 blue-4 " * 2,
        "wild " + "green-1 green-2 green-3 green-4 " * 2,
    )
    assert chosen(game) == "draw"
    for action in ("play wild-draw-four", "color blue"):
        game.apply(action)
    assert chosen(game) == "challenge"


def test_a_seed_gives_the_same_answer_on_any_number_of_threads():
    game = Game(
        variant(house_rules=["stacking", "seven-o"]), 4, seed=1, scoring="low-score", target=60
    )
    game.leave((game.seat + 1) % 4)
    answers = {sim.win_chances(game, 1050, seed=7, threads=threads) for threads in (1, 2, 3)}
    (chances,) = answers
    assert sum(chances) == pytest.approx(1)
    assert sorted(chances)[0] == 0 < sorted(chances)[1]
    assert sim.win_chances(game, 1050) != sim.win_chances(game, 1050, seed=8) != chances


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"game": "zelda"}, "a Game or a View, not str"),
        ({"game": deal("red-1", "red-3").view(1)}, "the seat that is to decide"),
        ({"playouts": 0}, "from 1 to 1,000,000,000"),
        ({"playouts": 1.5}, "whole number"),
        ({"policy": "gredy"}, "greedy"),
        ({"policy": ["random"]}, "one for each of the 2 seats"),
        ({"action": "challenge"}, "The legal actions are: .*draw"),
        ({"seed": -1}, "from 0"),
        ({"threads": 0}, "from 1"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(UnoArenaError, match=message):
        sim.win_chances(**{"game": Game(seed=0, dealer=1)} | arguments)


def python(script, **variables):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_second_start_compiles_nothing():
    assert any(cache_folder().glob("*play_out*.nbc"))
    done = python("from unoarena import Game, sim; print(len(sim.win_chances(Game())))")
    assert (done.stdout, done.stderr) == ("2\n", "")


def test_without_numba_it_says_what_to_install():
    done = python("import sys; sys.modules['numba'] = None; import unoarena.sim")
    assert done.stderr.endswith(
        "needs numba. In a clone of the project, run: pip install '.[sim]' "
        "(without a clone: pip install numba)\n"
    )


def test_the_command_does_not_load_numba():
    script = "import sys; from unoarena._cli.main import main; sys.argv[1:] = ['--help']\n"
    done = python(script + "try: main()\nfinally: print('numba' in sys.modules)")
    assert "bench" in done.stdout
    assert done.stdout.endswith("False\n")
