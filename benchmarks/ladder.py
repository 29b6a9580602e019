"""Time new uploads on a settled ladder of uploads, from `submit` until each has settled.

Usage, from the repository's root: python -m benchmarks.ladder [--bots 30] [--seats 2]
"""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path

from tests.support.arena import USUAL, Arena
from tests.support.waiting import wait_for
from unoarena._core.terminal.results import is_at_rest

# They differ in how much they like to stay in a colour, and to keep their wilds.
_BODY = """
def play(self, view):
    colors = [card.color for card in view.hand]
    def appeal(card):
        return {0} * colors.count(card.color) - {1} * card.is_wild + card.points / 20
    return max(view.playable, key=appeal, default=None)
"""
_QUIET_SECONDS = 35
_MOST_SECONDS = 60


def write_bot(arena: Arena, number: int) -> Path:
    return arena.write_bot(_BODY.format(number % 5 - 1, number // 5 * 2 - 4))


def time_upload(arena: Arena, ladder: str, token: str, number: int) -> bool:
    before, began = len(arena.admin.list_matches(ladder)), time.monotonic()
    arena.run("submit", write_bot(arena, number), "--name", "bot", token=token, installed=True)
    seconds, client = time.monotonic() - began, arena.client(token)
    version = client.list_versions("bot")[0]
    row = next(r for r in client.get_tournament(ladder).standings if r.bot == version.bot)
    time.sleep(_QUIET_SECONDS)
    matches = arena.admin.list_matches(ladder)[before:]
    others = sum(match.games for match in matches if version.name not in match.bots)
    later = sum(match.games for match in matches) - others - row.games
    pool = next(
        r for r in client.leaderboard("wilderness", seats=len(matches[0].bots)) if r.bot == row.bot
    )
    print(
        f"{version.name}: {row.ladder_state} at ±{row.elo_high - row.elo:.1f} "
        f"(±{pool.high - pool.elo:.1f} on the leaderboard) after {seconds:.1f} s, with its trial. "
        f"{row.games:,} games; {others} without it, and {later} in the next {_QUIET_SECONDS} s."
    )
    return row.ladder_state == "settled" and seconds < _MOST_SECONDS and not (others or later)


def measure(arena: Arena, count: int, seats: int) -> bool:
    authors = [arena.author() for _ in range(count + 1)]
    for number, author in enumerate(authors[:-1]):
        arena.client(author.token).submit(write_bot(arena, number), "bot")
        arena.admin.wait_for_trial(f"{author.account.name}/bot@1")
        print(f"{number + 1} of {count} uploads", end="\r", file=sys.stderr)
    began = time.monotonic()
    ladder = arena.create("all", format="ladder", games=1000, seats=seats)
    wait_for(lambda: is_at_rest(arena.admin.get_tournament(ladder)), "the ladder to rest", 1200)
    games = arena.admin.get_tournament(ladder).games
    print(f"{count} uploads settled together in {time.monotonic() - began:.0f} s, {games:,} games.")
    # A new author, and then two who replace their versions.
    uploads = enumerate((authors[-1], authors[0], authors[count // 2]), count)
    passed = [time_upload(arena, ladder, author.token, number) for number, author in uploads]
    return all(passed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--bots", type=int, default=30)
    parser.add_argument("--seats", type=int, default=2)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Arena(Path(folder), times=USUAL)) as arena,
    ):
        sys.exit(not measure(arena, options.bots, options.seats))


if __name__ == "__main__":
    main()
