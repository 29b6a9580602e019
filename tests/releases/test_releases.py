"""What each release stored must open, and what was written against it must run."""

import json
import shutil
from pathlib import Path

import pytest

from tests.releases.pin import ANSWERS
from tests.releases.surface import surface
from tests.support.arena import Arena
from unoarena import logs

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/arena.db"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def reopened(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    (folder / "data").mkdir()
    shutil.copy(release / "arena.db", folder / "data")
    arena = Arena(folder)
    yield arena
    arena.close()


def holds(new, old):
    """Whether `new` is `old`, but for fields that have been added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_its_database_gives_the_same_answers(release, reopened):
    for name, old in json.loads((release / "answers.json").read_text()).items():
        assert holds(reopened.json(*ANSWERS[name]), old), name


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
