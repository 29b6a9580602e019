"""The starter in C beside the starter in Python, which makes the same choices."""

import secrets
import subprocess
import sys
import time
from pathlib import Path

from unoarena import Client
from unoarena._core import starters
from unoarena.errors import UnoArenaError
from unoarena_benchmarks.arena import await_trial
from unoarena_server.launcher.local_arena import LocalArena


def write_starter(folder: Path, language: str) -> Path:
    (bot := folder / f"{language}-starter").mkdir()
    for name, text in starters.files(language, "Starter").items():
        (bot / name).write_text(text, encoding="utf-8")
    return bot


def duel_games_per_second(bot: Path, games: int) -> float:
    """The whole command, on every core, with the bot in both seats."""
    words = ["duel", str(bot), str(bot), "--games", str(games), "--seed", str(secrets.randbits(30))]
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-P", "-m", "unoarena", *words], capture_output=True, text=True
    )
    if done.returncode or "strike" in done.stderr:
        raise UnoArenaError(f"The run does not count. {done.stderr}")
    return games / (time.perf_counter() - began)


def submit_twice(arena: LocalArena, bot: Path) -> list[str]:
    """The names of two uploads of it, which have passed their trials."""
    with Client.from_invitation(arena.enrol(bot.name).invitation) as author:
        versions = [author.submit(bot, name).version.name for name in ("first", "second")]
        return [await_trial(author, version) for version in versions]
