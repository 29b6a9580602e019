import subprocess
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from tests.sdk.rules.random_variants import SETTINGS
from tests.sdk.rules.stacked import deal, variant
from tests.support.authoring import forgetting_bots
from tests.support.project import PROJECT
from unoarena import Game, Scoring, testing
from unoarena._authoring.loading import load_bot
from unoarena.bots import Champion, Greedy, Tactician
from unoarena.bots._champion import network
from unoarena.bots._champion.traits import traits_of
from unoarena.errors import InvalidInputError
from unoarena.rules._vocabulary import WORDS


@settings(derandomize=True, max_examples=25, deadline=None, database=None, phases=[Phase.generate])
@given(SETTINGS, st.integers(2, 10), st.sampled_from(list(Scoring)), st.integers(0, 1000))
def test_in_any_variant_what_it_remembers_is_true(chosen, seats, scoring, seed):
    try:
        mixed = variant(**chosen)
    except InvalidInputError:
        assume(False)
    game = Game(mixed, min(seats, mixed.max_seats), seed=seed, scoring=scoring, target=60)
    rng, bots = Random(seed), [Champion() for _ in range(game.seats)]
    for _ in range(100):
        if game.over:
            break
        bot, view = bots[game.seat], game.view(game.seat)
        memory, hidden = bot._recall(view), Counter(card.id for card in game.draw_pile)
        assert memory.sizes[: game.seats] == list(view.hand_sizes)
        assert (memory.top, memory.direction) == (view.top.id, view.direction)
        for seat, size in enumerate(view.hand_sizes):
            known = Counter(~card for card in memory.hands[seat][:size] if card < 0)
            held = Counter(card.id for card in game.hand(seat))
            assert known == held if seat == view.seat else known <= held
            hidden += held - known
        assert Counter(dict(enumerate(memory.unseen))) == hidden
        if rng.random() < 0.01:
            game.leave(rng.choice(view.opponents))
        else:
            game.apply(bot.decide(view) if rng.random() < 0.5 else rng.choice(view.legal_actions))


def test_it_decides_from_its_view_alone():
    game, bots = Game("zelda", 3, seed=2), [Champion() for _ in range(3)]
    while not game.over:
        view = game.view(game.seat)
        other = Game.from_view(view, Random(0), record=True).view(view.seat)
        assert Champion()._rows(other) == bots[view.seat]._rows(view)
        game.apply(bots[view.seat].decide(view))


@pytest.mark.parametrize("word", WORDS)
def test_it_notices_every_effect_that_a_new_card_may_have(word):
    arguments = {"draw": " self 1", "draw-until-color": " next", "demand": " 1 or-draw 1"}
    effect = word + arguments.get(word, " 1" * word.endswith("penalty"))

    def traits(effects):
        rules = variant(cards={"wild-new": {"count": 1, "effects": effects}})
        return [column[56] for column in vars(traits_of(rules)).values() if type(column) is list]

    assert traits([effect]) != traits([])


def test_it_goes_out_when_it_can():
    game = deal("red-1 red-skip red-draw-two", "green-1 green-2 green-3")
    assert testing.play(game, [Champion, Greedy]) == 0
    assert len(game.hand(1)) == 5


def test_it_beats_the_tactician_with_weights_under_two_mebibytes():
    deals = (Game("zelda", seed=n // 2, dealer=n % 2) for n in range(300))
    assert sum(testing.play(game, [Champion, Tactician]) == 0 for game in deals) > 150
    assert network.WEIGHTS.stat().st_size < 2 << 20


def test_it_plays_without_numba_and_says_what_to_install_without_numpy():
    script = "import sys; sys.modules['{}'] = None; from unoarena._cli.main import main; main()"
    duel = ["duel", "champion", "random", "--games", "2", "--jobs", "1"]
    commands = ([sys.executable, "-c", script.format(x), *duel] for x in ("numba", "numpy"))
    plays, refuses = (subprocess.run(x, capture_output=True, text=True) for x in commands)
    assert plays.returncode == 0, plays.stderr
    assert "champion needs NumPy: pip install numpy" in refuses.stderr
    assert "Traceback" not in refuses.stderr


def test_an_authors_folder_of_that_name_is_still_theirs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "champion").mkdir()
    assert load_bot("champion").bot is Champion
    (tmp_path / "champion/bot.py").write_text("from unoarena import Bot\nclass Mine(Bot): pass")
    with forgetting_bots():
        assert load_bot("champion").bot.__name__ == "Mine"


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_training_script_learns(tmp_path):
    weights = tmp_path / "weights.npz"
    command = [
        sys.executable,
        PROJECT / "scripts/training/champion.py",
        weights,
        "--millions",
        "0.3",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    learnt = network.load(weights)
    assert [x.shape for x in learnt] == [x.shape for x in network.load()]
    view = testing.make_view("red-1 blue-2 blue-3", "red-5")
    play, draw = network.scores(learnt, Champion()._rows(view))
    assert np.isfinite(play)
    assert play > draw
