"""Record what a release stores and promises: `python -m tests.releases.pin VERSION`.

The folder of that version must hold its inputs, as the folder of the latest release has them.
A folder is never changed once its release is out.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.releases.surface import surface
from tests.support.arena import Arena
from tests.support.project import PROJECT
from tests.support.site import Site
from tests.support.waiting import wait_for

ANSWERS = {
    "standings": ["export", "standings", "--tournament", "cup", "--by-variant"],
    "tournament": ["tournament", "show", "cup"],
    "matches": ["tournament", "matches", "cup"],
    "leaderboard": ["leaderboard"],
    "users": ["user", "list"],
    "audit": ["audit"],
    "ladder": ["tournament", "show", "ladder"],
    "program": ["bot", "show", "red/program"],
}
ANALYSIS = "/me/bots/ada/veteran/analysis"
# Nothing of this machine, and nothing that signs anybody in.
LEFT_OUT = ("presences", "processes", "tokens", "sign_ins", "sent_forms", "secrets")


def count(arena, table):
    with closing(sqlite3.connect(arena.data_dir / "arena.db", timeout=30)) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def wait_for_luck(arena):
    wait_for(lambda: count(arena, "luck") == count(arena, "games"), "every game's luck", 240)


def use(arena, folder):
    """Leave something of every kind in the arena."""
    ada, bo, _ = arena.admin.import_roster(folder / "roster.csv").created
    arena.run("submit", folder / "bot.py", "--name", "veteran", token=ada.token)
    arena.run("submit", folder / "program", "--name", "program", token=bo.token)
    arena.run("tournament", "create", folder / "cup.toml", "--wait")
    arena.run("tournament", "create", folder / "ladder.toml", "--wait")
    arena.run("tournament", "pause", "ladder")
    wait_for_luck(arena)
    site = Site(arena.endpoints["http"]).visitor(ada.token)
    site.post(ANALYSIS)
    wait_for(lambda: "What to change first" in site.get(ANALYSIS).text, "the analysis", 240)


def pin(folder):
    with tempfile.TemporaryDirectory() as scratch:
        arena = Arena(scratch, "--measure-luck", "all")
        try:
            use(arena, folder)
            arena.run("export", "games", "--tournament", "cup", "-o", folder / "games.jsonl")
            answers = {name: arena.json(*words) for name, words in ANSWERS.items()}
            (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
            (folder / "surface.txt").write_text("\n".join(surface(arena)) + "\n")
        finally:
            arena.close()
        with closing(sqlite3.connect(arena.data_dir / "arena.db")) as database:
            database.executescript("".join(f"DELETE FROM {x};" for x in LEFT_OUT) + "VACUUM;")
        shutil.copy(arena.data_dir / "arena.db", folder / "arena.db")
    buf = [Path(sys.executable).with_name("buf"), "build", "proto", "--exclude-source-info"]
    subprocess.run([*buf, "-o", folder / "contract.binpb"], cwd=PROJECT, check=True)


if __name__ == "__main__":
    pin(Path(__file__).parent / sys.argv[1])
