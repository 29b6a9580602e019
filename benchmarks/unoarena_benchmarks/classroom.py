"""A class of authors, each of whom uploads a quick bot."""

from pathlib import Path

from unoarena import Client
from unoarena._core.terminal.output import progress
from unoarena._core.terminal.watch import follow
from unoarena_benchmarks import arena as arenas
from unoarena_server.launcher.local_arena import LocalArena

_BOT = """\
from unoarena import Bot

class Student(Bot):
    def play(self, view):
        cards = view.playable
        return cards[{number} % len(cards)] if cards else None
"""


def submit_bots(folder: Path, count: int) -> list[str]:
    """Make an arena in `folder` with `count` uploads that have passed their trials."""
    with LocalArena(folder) as arena, progress("Trials", count) as update:
        versions = [_submit(arena, number) for number in range(1, count + 1)]
        bots = []
        for version in versions:
            bots.append(arenas.await_trial(arena.client, version))
            update(len(bots))
    return bots


def _submit(arena: LocalArena, number: int) -> str:
    file = arena.data_dir / "student.py"
    file.write_text(_BOT.format(number=number))
    with Client.from_invitation(arena.enrol(f"student{number}").invitation) as author:
        return author.submit(file, "bot").version.name


def time_round_robin(folder: Path, bots: list[str], games: int) -> arenas.Timing:
    """On an arena started for it, because a worker keeps the sandboxes of earlier matches."""
    with LocalArena(folder) as arena:
        # House bots warm up everything but the sandboxes.
        arenas.time_tournament(arena, ["random", "greedy"], 10 * games)
        return arenas.time_tournament(arena, bots, games, follow)
