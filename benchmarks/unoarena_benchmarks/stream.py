"""The baseline for the arena: a bare gRPC stream that carries one decision a message.

As with a real bot, the two ends are in different processes. Neither does any work: one sends the
same decision again as soon as the other has answered.
"""

import asyncio
import queue
import subprocess
import sys
import time
from typing import Any

import grpc

from unoarena import Game
from unoarena._core import wire
from unoarena._core.address import Address
from unoarena._core.engine import table_of
from unoarena.v1 import play_pb2 as pb
from unoarena_server.runtime.grpc_stop import stop_server

_WARM_UP = 200


def bare_decisions_per_second(seconds: float) -> float:
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        with Address(f"127.0.0.1:{int(server.stdout.readline())}").channel() as channel:
            return _answer(channel, seconds)


def _answer(channel: grpc.Channel, seconds: float) -> float:
    answers: queue.SimpleQueue[pb.PlayRequest | None] = queue.SimpleQueue()
    play = channel.stream_stream(
        "/Bare/Play", pb.PlayRequest.SerializeToString, pb.PlayResponse.FromString
    )
    began = 0.0
    for count, batch in enumerate(play(iter(answers.get, None)), -_WARM_UP):
        if count <= 0:
            began = time.perf_counter()
        elif (spent := time.perf_counter() - began) >= seconds:
            answers.put(None)
            return count / spent
        answers.put(pb.PlayRequest(decision_ids=[batch.decisions[0].id], choices=[0]))
    raise ConnectionError("The bare stream ended early.")


async def _serve() -> None:
    table = table_of(Game(seed=0))
    batch = pb.PlayResponse()
    wire.add_decision(batch, table, 1, 1, len(table.events) - 2, 1.0)

    async def play(_: object, context: Any) -> None:
        await context.write(batch)
        while await context.read():
            await context.write(batch)

    method: Any = grpc.stream_stream_rpc_method_handler(
        play, pb.PlayRequest.FromString, pb.PlayResponse.SerializeToString
    )
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler("Bare", {"Play": method})]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await stop_server(server, 1)


if __name__ == "__main__":
    asyncio.run(_serve())
