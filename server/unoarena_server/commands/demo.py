"""`unoarena demo`."""

import contextlib
import shutil
import signal
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._core.interrupts import ending_in_time
from unoarena._core.terminal.output import note, say
from unoarena._core.terminal.ratings import print_ratings
from unoarena._core.terminal.results import print_tournament
from unoarena._core.terminal.watch import follow
from unoarena_server.commands import require_server_extra

if TYPE_CHECKING:
    from unoarena_server.launcher.local_arena import LocalArena

_HOUSE = ("random", "greedy", "tactician")
_SAMPLES = {"ada": "sly", "bo": "bully"}
_FILE = """\
name = "{name}"
variants = ["wilderness", "zelda", "mario-kart"]
entrants = {entrants}
games = {games}
"""
_LADDER = """\
name = "ladder"
format = "ladder"
variants = ["wilderness"]
entrants = "all"
yardsticks = ["greedy", "tactician"]
"""


@click.command()
@click.option(
    "--games",
    type=click.IntRange(1, 1_000_000),
    default=300,
    show_default=True,
    help="In each match.",
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the arena here. [default: a temporary folder]",
)
@click.option("--grpc", default="127.0.0.1:0", metavar="HOST:PORT", help="[default: a free port]")
@click.option("--http", default="127.0.0.1:0", metavar="HOST:PORT", help="[default: a free port]")
def demo(games: int, data_dir: Path | None, grpc: str, http: str) -> None:
    """Start an arena, play a rated tournament on it, and in a terminal leave a ladder running."""
    require_server_extra()
    from unoarena_server.launcher.local_arena import STOP_SECONDS, LocalArena

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with ending_in_time(STOP_SECONDS), contextlib.ExitStack() as cleanup:
        folder = data_dir or Path(
            cleanup.enter_context(tempfile.TemporaryDirectory(prefix="unoarena-"))
        )
        note("Starting an arena…")
        arena = cleanup.enter_context(LocalArena(folder.resolve(), grpc, http, "--guest-tables"))
        say(f"Watch it at {arena.endpoints['http']}")
        say(f"Sign in as its admin at {(folder / 'admin.link').read_text().strip()}")
        _play(arena, games)
        _start_ladder(arena)
        if sys.stdin.isatty() and sys.stdout.isatty():
            _keep_serving(arena)


def _play(arena: "LocalArena", games: int) -> None:
    for author, bot in _SAMPLES.items():
        source = resources.files("unoarena.bots") / "samples" / f"{bot}.py"
        arena.connect(arena.enrol(author).token, str(source), bot)
    entrants = [*_HOUSE, *(f"{author}/{bot}" for author, bot in _SAMPLES.items())]
    arena.wait_until_online(entrants)
    earlier = sum(not each.ladder for each in arena.client.list_tournaments())
    name = f"demo-{earlier + 1}" if earlier else "demo"
    file = arena.data_dir / "demo.toml"
    file.write_text(_FILE.format(name=name, entrants=entrants, games=games))
    began = time.monotonic()
    done = follow(arena.client, arena.client.create_tournament(file).name)
    seconds = time.monotonic() - began
    print_tournament(done)
    print_ratings(arena.client.leaderboard())
    say(f"\n{done.games:,} games and {done.decisions:,} decisions in {seconds:.1f} s.")


def _start_ladder(arena: "LocalArena") -> None:
    if all(each.name != "ladder" for each in arena.client.list_tournaments()):
        file = arena.data_dir / "ladder.toml"
        file.write_text(_LADDER)
        arena.client.create_tournament(file)


def _keep_serving(arena: "LocalArena") -> None:
    you = arena.enrol("you", "organiser")
    say(f"\nThe arena is still serving, at {arena.endpoints['http']}")
    say(f"Play the bots yourself at {arena.endpoints['http']}/play")
    say(f"A ladder is running. To see a bot of your own take its place, open\n\n  {you.link}\n")
    say("or run in another terminal:\n")
    activate = Path(sys.prefix, "bin", "activate")
    if shutil.which("unoarena") is None and activate.exists():
        say(f"  source {activate}")
    say(f"  unoarena login {you.invitation}")
    say("  unoarena new mybot\n  unoarena submit mybot\n  unoarena tournament show ladder")
    say("\nStop with Ctrl-C.")
    with contextlib.suppress(KeyboardInterrupt):
        arena.serve.wait()


COMMANDS = [demo]
