"""That the benchmarks run and report what they say. How fast is not a test's business."""

import json
import subprocess
import sys
import time

import pytest

from unoarena_benchmarks.engine import engine_rounds_per_second, rlcard_rounds_per_second


@pytest.mark.parametrize("measure", [engine_rounds_per_second, rlcard_rounds_per_second])
def test_a_rate_is_measured_for_the_time_asked(measure):
    start = time.process_time()
    assert measure(0.1) > 0
    assert time.process_time() - start >= 0.1


def test_bench_gives_each_figure_beside_its_baseline():
    names = ["engine", "duel", "tournament", "slow-bot"]
    options = ["--repeats", "1", "--seconds", "0.3", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "unoarena", "bench", *names, *options],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    figures = {figure["name"]: figure for figure in json.loads(done.stdout)["figures"]}
    assert list(figures) == names
    for figure in figures.values():
        assert figure["ratio"] == pytest.approx(figure["value"] / figure["baseline"])
    assert all(figures["tournament"]["cpu"][role] > 0 for role in ("arbiter", "worker", "bots"))
