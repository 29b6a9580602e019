"""What each release stored must open, and what was written against it must run."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.releases.pin import ANALYSIS, ANSWERS, wait_for_luck
from tests.releases.surface import surface
from tests.support.arena import Arena
from tests.support.deploy import program
from tests.support.site import Site
from tests.support.waiting import wait_for
from unoarena import analysis, logs

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/arena.db"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def reopen(release, folder, *options):
    (folder / "data").mkdir()
    shutil.copy(release / "arena.db", folder / "data")
    return Arena(folder, *options)


def having(file):
    """For a test of what only some releases have."""
    folders = [folder for folder in RELEASES if (folder / file).exists()]
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: folder.name)


@pytest.fixture(scope="module")
def reopened(release, tmp_path_factory):
    arena = reopen(release, tmp_path_factory.mktemp("release"))
    yield arena
    arena.close()


def holds(new, old):
    """Whether `new` is `old`, but for fields that have been added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    # A new fit of the same games can differ in its last digit.
    return new == (pytest.approx(old, rel=1e-12) if isinstance(old, float) else old)


def check_answers(release, arena):
    for name, old in json.loads((release / "answers.json").read_text()).items():
        assert holds(arena.json(*ANSWERS[name]), old), name


def test_its_database_gives_the_same_answers(release, reopened):
    check_answers(release, reopened)


def test_its_ratings_have_a_lead_over_random_that_is_never_too_sure(reopened):
    ratings = [each for each in reopened.admin.leaderboard("wilderness") if each.bot != "random"]
    assert ratings
    for rating in ratings:
        lead = reopened.admin.compare(rating.bot, "random", "wilderness", seats=rating.seats)
        assert lead.high - lead.difference <= rating.anchor_margin + 1e-6


def test_its_logs_verify_and_export_as_they_did(release, reopened):
    old = [json.loads(line) for line in (release / "games.jsonl").read_text().splitlines()]
    exported = reopened.run("export", "games", "--tournament", "cup").stdout
    assert holds([json.loads(line) for line in exported.splitlines()], old)
    assert reopened.admin.verify("cup") == len(old) == 32


def test_its_export_opens_and_replays(release):
    games = list(logs.read(release / "games.jsonl"))
    assert len({game.variant for game in games}) == 4
    for game in games:
        game.verify()


def test_its_bot_runs(release, reopened):
    reopened.run("check", release / "bot.py")
    reopened.run(
        "duel", release / "bot.py", "random", "--variant", release / "dorm.toml", "--games", 20
    )


def test_its_public_names_are_all_still_there(release, reopened):
    assert set((release / "surface.txt").read_text().splitlines()) - set(surface(reopened)) == set()


def test_its_tournament_file_and_stored_upload_still_play(release, reopened):
    if "Uploads cannot run" in reopened.log.read_text():
        pytest.skip("no sandbox works here (Debian: bubblewrap)")
    shutil.copy(release / "dorm.toml", reopened.folder)
    file = reopened.folder / "again.toml"
    file.write_text((release / "cup.toml").read_text().replace('"cup"', '"again"'))
    done = reopened.json("tournament", "create", file, "--wait")
    assert (done["games"], sum(row["strikes"] for row in done["standings"])) == (32, 0)


@having("script.py")
def test_its_script_runs(folder, tmp_path):
    subprocess.run([sys.executable, folder / "script.py"], cwd=tmp_path, check=True)


@having("ladder.toml")
def test_its_luck_is_measured_alike_while_the_method_is_the_same(folder):
    stored = [json.loads(line) for line in (folder / "games.jsonl").read_text().splitlines()]
    if stored[0]["luck_method"] != analysis.LUCK_METHOD:
        pytest.skip("luck is measured by a later method")
    measured = [list(analysis.luck(game)) for game in logs.read(folder / "games.jsonl")]
    assert measured == [game["luck"] for game in stored]


@pytest.mark.slow
def test_games_from_before_luck_are_measured_and_keep_their_results(tmp_path):
    with closing(reopen(RELEASES[0], tmp_path, "--measure-luck", "all")) as arena:
        wait_for_luck(arena)
        wait_for(lambda: all(row.adjusted for row in arena.admin.get_tournament("cup").standings))
        check_answers(RELEASES[0], arena)
        assert arena.admin.verify("cup") == 32


@pytest.mark.slow
@having("ladder.toml")
def test_its_ladder_team_program_and_analysis_carry_on(folder, tmp_path):
    program("gcc")
    with closing(reopen(folder, tmp_path)) as arena:
        if "Uploads cannot run" in arena.log.read_text():
            pytest.skip("no sandbox works here (Debian: bubblewrap)")
        site = Site(arena.endpoints["http"]).visitor(arena.admin.renew_token("ada").token)
        assert "What to change first" in site.get(ANALYSIS).text

        arena.run("tournament", "resume", "ladder")
        token = arena.admin.renew_token("cy").token
        placed = arena.run("submit", folder / "bot.py", "--name", "second", token=token).stdout
        assert re.search(r"ladder: settled at place \d of 3", placed)
        match = arena.finish(arena.client(token).challenge("program", "second", games=10).name)
        assert {row.bot: (row.games, row.strikes) for row in match.standings} == {
            "red/program": (10, 0),
            "red/second": (10, 0),
        }
