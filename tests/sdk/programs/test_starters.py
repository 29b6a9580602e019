"""Each language's starter, built by its real toolchain."""

import json
import subprocess

import pytest

from tests.support.authoring import as_json, unoarena
from tests.support.programs import write_starter
from tests.support.project import doc
from unoarena import logs
from unoarena._authoring.loading import load_bot
from unoarena._core.programs.languages import LANGUAGES
from unoarena._core.programs.process import locate
from unoarena.rules import VARIANTS

pytestmark = pytest.mark.slow

FROM_A_LATER_RELEASE = {
    "note": 'a "quoted" \\ ]} é',
    "deep": [{"hand": ["x"], "color": None}, [], {}, -1.5e-3, True],
    "last": False,
}


def games(bot, variant, file):
    table = [bot, bot, "random", "greedy"]
    unoarena(
        "duel",
        *table,
        "--variant",
        variant,
        "--games",
        40,
        "--seed",
        3,
        "--jobs",
        1,
        "--save",
        file,
    )
    return [log.events for log in logs.read(file)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_plays_as_pythons_does_and_passes_over_new_fields(tmp_path, language):
    write_starter(tmp_path / "installed", language)
    bot, python = tmp_path / "mine", write_starter(tmp_path / "ours", "python")
    assert "play" in unoarena("new", bot, "--language", language).stdout
    with (bot / "bot.toml").open("a") as config:
        config.write('include = ["discards", "unseen"]\n')
    for variant in VARIANTS:
        assert games(bot, variant, tmp_path / "a") == games(python, variant, tmp_path / "b")

    line = json.loads(doc("reference/programs").split("```json")[1].split("```")[0])
    line["events"] = [FROM_A_LATER_RELEASE | event for event in line["events"]] * 100
    program = load_bot(str(bot)).bot.program
    word, *arguments = program._config.run
    answer = subprocess.check_output(
        [locate(word, program._folder), *arguments],
        input=json.dumps(FROM_A_LATER_RELEASE | line | {"z": [1]}, separators=(",", ":")) + "\n",
        cwd=program._folder,
        text=True,
    )
    assert answer.strip() in ("0", line["legal_actions"][0])


def test_their_rule_of_thumb_beats_random(tmp_path):
    result = as_json("duel", write_starter(tmp_path, "c"), "random", "--seed", 1, "--jobs", 1)
    assert result["standings"][0]["low"] > 0.5
