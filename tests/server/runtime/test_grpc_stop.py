"""Stopping a gRPC server while calls are open."""

import asyncio
import threading

import grpc

from unoarena._core.address import Address
from unoarena_server.runtime.grpc_stop import stop_server

CALLS = 6


def call(port):
    with Address.parse(f"127.0.0.1:{port}").channel() as channel:
        channel.unary_unary("/Endless/Wait").future(b"").exception()


async def tasks_left_by_a_stop():
    arrived = asyncio.Barrier(CALLS + 1)

    async def wait(*_):
        try:
            await arrived.wait()
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.01)

    methods = {"Wait": grpc.unary_unary_rpc_method_handler(wait)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("Endless", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    for _ in range(CALLS):
        threading.Thread(target=call, args=(port,), daemon=True).start()
    await arrived.wait()
    await stop_server(server, 0)
    return asyncio.all_tasks() - {asyncio.current_task()}


def test_no_call_is_left_for_the_closing_loop_to_cancel(capfd):
    assert asyncio.run(tasks_left_by_a_stop()) == set()
    assert "Traceback" not in capfd.readouterr().err
