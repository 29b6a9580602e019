"""Stopping a gRPC server so that its event loop can close in silence."""

import asyncio
from collections.abc import Collection

import grpc

_CLEAN_UP_SECONDS = 2.0


async def stop_server(
    server: grpc.aio.Server, grace: float, *, running: Collection[asyncio.Task[None]] = ()
) -> None:
    """Give calls `grace` seconds, and cancel the rest. `running` are the caller's own tasks."""
    await server.stop(grace)
    # That returns before the calls' tasks have ended. A closing loop would cancel them, and gRPC
    # would print a traceback for each.
    if calls := asyncio.all_tasks() - {asyncio.current_task(), *running}:
        await asyncio.wait(calls, timeout=_CLEAN_UP_SECONDS)
