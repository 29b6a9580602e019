"""Record what a release stores and promises: `python -m tests.releases.pin VERSION`.

The folder of that version must hold its inputs: bot.py, roster.csv, and cup.toml with its variants.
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

ANSWERS = {
    "standings": ["export", "standings", "--tournament", "cup", "--by-variant"],
    "tournament": ["tournament", "show", "cup"],
    "matches": ["tournament", "matches", "cup"],
    "leaderboard": ["leaderboard"],
    "users": ["user", "list"],
    "audit": ["audit"],
}


def pin(folder):
    with tempfile.TemporaryDirectory() as scratch:
        arena = Arena(scratch)
        try:
            token = arena.admin.import_roster(folder / "roster.csv").created[0].token
            arena.run("submit", folder / "bot.py", "--name", "veteran", token=token)
            arena.run("tournament", "create", folder / "cup.toml", "--wait")
            arena.run("export", "games", "--tournament", "cup", "-o", folder / "games.jsonl")
            answers = {name: arena.json(*words) for name, words in ANSWERS.items()}
            (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
            (folder / "surface.txt").write_text("\n".join(surface(arena)) + "\n")
        finally:
            arena.close()
        with closing(sqlite3.connect(arena.data_dir / "arena.db")) as database:
            # Nothing of this machine, and no token that works.
            database.executescript(
                "DELETE FROM presences; DELETE FROM processes; DELETE FROM tokens; VACUUM;"
            )
        shutil.copy(arena.data_dir / "arena.db", folder / "arena.db")
    buf = [Path(sys.executable).with_name("buf"), "build", "proto", "--exclude-source-info"]
    subprocess.run([*buf, "-o", folder / "contract.binpb"], cwd=PROJECT, check=True)


if __name__ == "__main__":
    pin(Path(__file__).parent / sys.argv[1])
