import shlex
import subprocess
import sys

import pytest

from tests.support.authoring import environment, refusal, unoarena


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_new_project_passes_its_tests_and_its_next_commands_work():
    lines = unoarena("new", "sly").stdout.splitlines()
    duel, check, submit = (shlex.split(line)[1:] for line in lines[-3:])
    assert "sly against greedy" in unoarena(*duel, "--games", 10, "--jobs", 1).stdout
    assert "An upload would be accepted" in unoarena(*check).stdout
    assert submit == ["submit", "sly", "--name", "sly"]
    # An author has none of our plugins, and they take longer to load than the tests to run.
    plain = environment() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    tests = subprocess.check_output([sys.executable, "-m", "pytest", "sly"], text=True, env=plain)
    assert "2 passed" in tests


@pytest.mark.parametrize("name", ["2 Zoë's", "bot", "bots/card_shark", "."])
def test_any_name_gives_tests_that_run_without_pytest(name):
    unoarena("new", name)
    tests = subprocess.check_output([sys.executable, f"{name}/test_bot.py"], text=True)
    assert tests.count("passed") == 2


def test_nothing_is_overwritten_and_house_names_are_refused(tmp_path):
    (tmp_path / "bot.py").write_text("mine")
    assert "already exists" in refusal("new", ".")
    assert "is taken" in refusal("new", "Greedy")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
