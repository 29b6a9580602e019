"""Hold many connected bots on one arbiter through a tournament, and measure the arbiter's memory.

Usage, from the repository's root: python -m benchmarks.crowd [--bots 500] [--format swiss]
"""

import argparse
import asyncio
import contextlib
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import grpc

from tests.support.arena import USUAL, Arena
from tests.support.waiting import wait_for
from unoarena._core.stream.driver import Answers, BotDriver
from unoarena.bots import Random
from unoarena.v1 import play_pb2, play_pb2_grpc

MOST_MIB = 1024


async def play_one(server: str, token: str) -> None:
    player, answers = BotDriver(Random), Answers()
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    async with grpc.aio.insecure_channel(server, options) as channel:
        stub = play_pb2_grpc.PlayServiceStub(channel)
        call = stub.Play(metadata=[("authorization", f"Bearer {token}")])
        await call.write(play_pb2.PlayRequest(hello=play_pb2.Hello(bot="bot", fingerprint="1")))
        async for batch in call:
            player.handle(batch, answers)
            if request := answers.take():
                await call.write(request)


def play(server: str, tokens: list[str]) -> None:
    """Each bot has an account and a connection of its own.

    They share an event loop: as hundreds of threads they would make each other late.
    """

    async def everybody() -> None:
        await asyncio.gather(*(play_one(server, token) for token in tokens))

    asyncio.run(everybody())


def measure(arena: Arena, count: int, form: str, games: int) -> bool:
    authors = [arena.author() for _ in range(count)]
    names = [f"{author.account.name}/bot" for author in authors]
    arguments = arena.endpoints["grpc"], [author.token for author in authors]
    multiprocessing.get_context("spawn").Process(target=play, args=arguments, daemon=True).start()
    wait_for(lambda: {b.bot for b in arena.admin.list_bots() if b.online} >= set(names), "the bots")

    arbiter, worker = arena.child("arbiter"), arena.child("worker")
    idle = peak = arbiter.memory_info().rss
    before = [sum(process.cpu_times()[:2]) for process in (arbiter, worker)]
    name = arena.create(names, format=form, games=games)
    while not (done := arena.admin.get_tournament(name)).over:
        print(f"{done.games:,} of {done.planned_games:,} games", end="\r", file=sys.stderr)
        for _ in range(10):
            peak = max(peak, arbiter.memory_info().rss)
            time.sleep(0.1)
    used = [sum(p.cpu_times()[:2]) - t for p, t in zip((arbiter, worker), before, strict=True)]
    seconds = (done.finished_at - done.started_at).total_seconds()
    strikes = sum(row.strikes for row in done.standings)
    print(f"{count} bots, {form}: {done.games:,} games in {seconds:.1f} s, {done.state}")
    matches, decisions = done.games / games / seconds, done.decisions / seconds
    print(f"{matches:.1f} matches and {decisions:,.0f} decisions a second")
    print(f"{strikes} strikes, {done.walkovers} walkovers")
    print(f"Processor time: the arbiter {used[0]:.1f} s, the worker {used[1]:.1f} s")
    print(f"The arbiter's memory: {idle >> 20} MiB with all connected, {peak >> 20} MiB at most")
    return done.state == "finished" and not (strikes or done.walkovers) and peak >> 20 < MOST_MIB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--bots", type=int, default=500)
    parser.add_argument("--format", choices=["swiss", "round-robin"], default="swiss")
    parser.add_argument("--games", type=int, default=20, help="in each match (default: 20)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # With an address to advertise, `serve` runs one arbiter however many cores there are.
        arena = Arena(Path(folder), "--advertise", "127.0.0.1", times=USUAL)
        with contextlib.closing(arena):
            passed = measure(arena, options.bots, options.format, options.games)
            for process in multiprocessing.active_children():
                process.kill()
    sys.exit(not passed)


if __name__ == "__main__":
    main()
