"""That the benchmarks count what they say. How fast is not a test's business."""

import contextlib
import re
import time

import pytest

from tests.support.authoring import as_json, write_bot
from tests.support.sandboxes import needs_sandbox
from unoarena.errors import UnoArenaError
from unoarena.rules import Game
from unoarena_benchmarks import arena as arenas
from unoarena_benchmarks import engine
from unoarena_benchmarks.engine import engine_rounds_per_second, rlcard_rounds_per_second
from unoarena_benchmarks.strength import Trial
from unoarena_benchmarks.suite import Suite
from unoarena_server.launcher.local_arena import LocalArena

AGAINST = {
    "engine": ("rounds/s", "RLCard's UnoGame"),
    "duel": ("rounds/s", "RLCard's env.run"),
    "tournament": ("decisions/s", "a bare stream of one decision a message"),
    "slow-bot": ("decisions/s", "without it"),
}


@pytest.mark.parametrize("measure", [engine_rounds_per_second, rlcard_rounds_per_second])
def test_a_rate_is_measured_for_the_time_asked(measure):
    start = time.process_time()
    assert measure(0.1) > 0
    assert time.process_time() - start >= 0.1


def test_the_engines_rate_counts_rounds_that_were_played_to_their_end(monkeypatch):
    dealt = []

    def deal(*arguments, **options):
        dealt.append(Game(*arguments, **options))
        return dealt[-1]

    monkeypatch.setattr(engine, "Game", deal)
    start = time.process_time()
    rate = engine_rounds_per_second(0.1)
    spent = time.process_time() - start
    assert all(game.over for game in dealt)
    assert len({game.seed for game in dealt}) == len(dealt)
    assert len(dealt) / spent <= rate < len(dealt) / 0.1


def test_the_simulators_rates_stand_beside_their_baselines():
    with contextlib.ExitStack() as cleanup:
        suite = Suite(1, 0.2, cleanup)
        figures = [next(suite.sim()), *suite.vector_env()]
    assert [figure.against for figure in figures] == ["RLCard's UnoGame", "rl.env"]
    assert all(figure.ratio == figure.value / figure.baseline for figure in figures)


def test_the_champions_row_is_its_own_win_rate():
    with contextlib.ExitStack() as cleanup:
        (figure,) = Suite(1, 1, cleanup).champion([Trial("random", 2, "zelda", 60)])
    assert figure.interval[0] < figure.value <= figure.interval[1]
    assert figure.value > figure.baseline == 50


@pytest.fixture(scope="module")
def local_arena(tmp_path_factory):
    with LocalArena(tmp_path_factory.mktemp("bench")) as arena:
        yield arena


@pytest.mark.slow
def test_a_tournaments_rate_counts_the_decisions_in_its_stored_games(local_arena):
    start = time.perf_counter()
    timing = arenas.time_tournament(local_arena, ["random", "greedy"], 10)
    spent = time.perf_counter() - start
    client = local_arena.client
    done = next(each for each in client.list_tournaments() if each.planned_games == 10)
    (match,) = client.list_matches(done.name)
    logs = [client.get_game(f"{match.id}-{number}") for number in range(1, 11)]
    decisions = sum(action is not None for log in logs for _, action in log.replay())
    assert timing.decisions == decisions
    assert timing.rate >= decisions / spent
    assert timing.seconds >= (done.finished_at - done.started_at).total_seconds()


@pytest.mark.slow
def test_a_run_with_a_strike_does_not_count(local_arena, tmp_path):
    bot = write_bot(tmp_path / "bad.py", "def decide(self, view): raise KeyError")
    entrants = [*arenas.connect_bots(local_arena, 1, bot=str(bot)), "random"]
    with pytest.raises(UnoArenaError, match=r"does not count: .* with [1-9]\d* strikes"):
        arenas.time_tournament(local_arena, entrants, 2)


def _figures(*names):
    result = as_json("bench", *names, "--repeats", 1, "--seconds", 0.3, apart=True)
    assert [figure["name"] for figure in result["figures"]] == list(names)
    for figure in result["figures"]:
        assert (figure["unit"], figure["against"]) == AGAINST[figure["name"]]
        assert min(figure["value"], figure["baseline"]) > 0
        assert figure["value"] != figure["baseline"]
        assert figure["ratio"] * figure["baseline"] == pytest.approx(figure["value"])
    return result["figures"]


def test_bench_sets_the_engine_and_the_duel_beside_rlcard():
    assert [figure["cpu"] for figure in _figures("engine", "duel")] == [{}, {}]


@pytest.mark.slow
def test_bench_sets_tournaments_beside_their_baselines_and_says_who_spent_the_time():
    tournament, _ = _figures("tournament", "slow-bot")
    assert all(tournament["cpu"][role] > 0 for role in ("arbiter", "worker", "bots"))


@pytest.mark.slow
@needs_sandbox
def test_a_class_of_distinct_uploads_is_set_beside_the_bare_stream(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with contextlib.ExitStack() as cleanup:
        (figure,) = Suite(1, 0.3, cleanup).classroom(uploads=2, games=4)
        with LocalArena(*tmp_path.glob("unoarena-bench-*")) as arena:
            client = arena.client
            versions = [client.list_versions(b.bot)[0] for b in client.list_bots() if b.hosted]
            (done,) = (each for each in client.list_tournaments() if each.planned_games == 4)
    assert len({version.fingerprint for version in versions}) == 2
    assert (figure.unit, figure.against) == AGAINST["tournament"]
    assert 0 < figure.value <= done.decisions / (done.finished_at - done.started_at).total_seconds()
    assert figure.ratio * figure.baseline == pytest.approx(figure.value)
    assert list(figure.cpu) == ["arbiter", "worker", "others"]


@pytest.mark.slow
@needs_sandbox
def test_the_c_starter_is_set_beside_pythons_in_a_duel_and_hosted():
    figures = as_json("bench", "programs", "--repeats", 1, "--seconds", 0.1, apart=True)["figures"]
    assert [figure["name"] for figure in figures] == ["program-duel", "program-hosted"]
    for figure in figures:
        assert 0 < figure["value"] != figure["baseline"]
        assert figure["ratio"] * figure["baseline"] == pytest.approx(figure["value"])


def test_without_a_sandbox_the_class_is_skipped_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = as_json("bench", "classroom", apart=True)
    assert result["figures"] == []
    assert re.search("install bubblewrap|sandbox needs", result["skipped"]["classroom"])
