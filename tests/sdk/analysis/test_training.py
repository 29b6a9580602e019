"""The scripts that make the evaluator's two files."""

import subprocess
import sys

import numpy as np
import pytest

from tests.support.project import PROJECT


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "file", "size"),
    [("styles.py", "styles.npz", "--games=100"), ("evaluator.py", "weights.npz", "--millions=0.1")],
)
def test_a_short_training_writes_a_file_like_the_one_in_use(script, file, size, tmp_path):
    command = [sys.executable, PROJECT / "scripts/training" / script, tmp_path / file, size]
    subprocess.run(command, check=True)
    made, used = (dict(np.load(at / file)) for at in (tmp_path, PROJECT / "sdk/unoarena/analysis"))
    assert {k: x.shape for k, x in made.items()} == {k: x.shape for k, x in used.items()}
    assert all(np.isfinite(x).all() and x.any() for x in made.values())
