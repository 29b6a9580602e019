import json
import os
import signal
from pathlib import Path
from random import Random

import pytest

from tests.support.authoring import as_json, refusal, unoarena, write_bot
from unoarena import Bot
from unoarena._authoring.tuning.parameters import parse
from unoarena._authoring.tuning.spsa import Spsa

# Its `setup` builds on the setting, so each one must be set up anew.
LAZY = """
    idle = 5
    unused = 1
    name = "lazy"
    @classmethod
    def setup(cls):
        cls.chance = cls.idle / 10
    def play(self, view):
        return None if self.rng.random() < self.chance else view.playable[0]
"""
SMALL = ["--against", "random", "--games", 100, "--confirm", 100, "--seed", 1]


@pytest.fixture(autouse=True)
def _with_a_lazy_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(Path("lazy.py"), LAZY)


class Knobs(Bot):
    whole = 1
    fraction = 0.1
    switch = False
    unset = None


def search(ranges, lead):
    found, rng = parse(ranges, Knobs), Random(1)

    def values(point):
        return [each.value(place) for each, place in zip(found, point, strict=True)]

    spsa = Spsa([each.start for each in found], [each.grain for each in found], 120, rng)
    for _ in range(120):
        spsa.tell(lead(*map(values, spsa.ask()), rng))
    return values(spsa.best)


def test_the_search_finds_a_planted_optimum_through_noise():
    def worth(whole, fraction, switch, unset):
        return -abs(whole - 7) / 4 - 8 * (fraction - 0.7) ** 2 + switch + unset / 2

    ranges = ["whole=0:9", "fraction=0:1", "switch=0:1", "unset=-2.0:2"]
    found = search(ranges, lambda a, b, rng: worth(*a) - worth(*b) + rng.gauss(0, 0.5))
    assert found == [7, pytest.approx(0.7, abs=0.08), True, pytest.approx(2, abs=0.3)]
    assert list(map(type, found)) == [int, float, bool, float]


def test_the_search_crosses_a_flat_stretch():
    assert search(["whole=0:100"], lambda a, b, _: (a[0] > 90) - (b[0] > 90))[0] > 90


def test_a_gain_is_that_of_a_duel_on_other_deals_whatever_the_jobs():
    words = ["tune", "lazy.py(unused=2)", "--param", "idle=0:9", *SMALL]
    result = as_json(*words, "--jobs", 1)
    assert as_json(*words, "--jobs", 2) == result
    assert result["real"]
    assert result["choice"] == f"lazy.py(idle={result['parameters'][0]['choice']}, unused=2)"
    duel = as_json("duel", result["choice"], "random", "--games", 100, "--seed", 1, "--jobs", 1)
    assert duel["standings"][0]["win_rate"] == result["confirmation"]["choice"]["win_rate"]


def test_an_attribute_that_does_nothing_shows_no_gain():
    words = ["tune", "lazy.py(idle=0)", *SMALL, "--jobs", 1, "--param"]
    assert "No gain shown: no setting changed" in unoarena(*words, "unused=0:5").stdout
    # The default is outside this range, so the choice differs from it, and is put to the test.
    table = ["--seats", 3, "--variant", "zelda", "--variant", "mario-kart"]
    told = unoarena(*words, "unused=5:9", *table).stdout
    assert "zelda, mario-kart against random, random" in told
    assert "Change in win rate: +0.00 points" in told
    assert "No gain shown: this could be luck" in told


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_a_crash_is_shown_once_and_ctrl_c_leaves_the_choice_unconfirmed():
    body = f"""
        depth = 0
        def play(self, view):
            if self.depth == 1:
                os.kill(os.getpid(), {signal.SIGINT:d})
            raise KeyError
    """
    write_bot(Path("bad.py"), body, "import os")
    words = ["tune", "bad.py(depth=1)", "--param", "depth=5:50", *SMALL, "--jobs", 1, "--json"]
    done = unoarena(*words, status=130, apart=True)
    assert done.stderr.count("A strike for bad(depth=") == 1
    assert "unoarena duel 'bad.py(depth=" in done.stderr
    result = json.loads(done.stdout)
    assert (result["finished"], result["confirmation"], result["real"]) == (False, None, False)


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["idle"], "is not NAME=LOW:HIGH"),
        (["idle=5:5"], "from a lower number to a higher"),
        (["idle=0:1e999"], "from a lower number to a higher"),
        (["idel=0:5"], "Did you mean 'idle'?"),
        (["name=0:5"], "only a number can be tuned"),
        (["idle=0:5", "--param", "idle=1:2"], "gives idle twice"),
        (["idle=0:5", "--seats", 2, *["--against", "random"] * 2], "do not fit in 2 seats"),
    ],
)
def test_bad_options_get_one_clear_message(words, told):
    assert told in refusal("tune", "lazy.py", "--param", *words)
