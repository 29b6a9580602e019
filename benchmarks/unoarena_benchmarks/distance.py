"""A proxy on loopback that delays everything, as a long way round the world would."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator

from unoarena._core.address import split_host_port


@contextlib.contextmanager
def delayed(target: str, round_trip: float) -> Iterator[str]:
    """Give an address that leads to `target`."""
    loop = asyncio.new_event_loop()

    async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            while data := await source.read(1 << 20):
                loop.call_later(round_trip / 2, sink.write, data)
        loop.call_later(round_trip / 2, sink.close)

    async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(*split_host_port(target))
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    server = loop.run_until_complete(asyncio.start_server(join, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever, name="delay", daemon=True)
    thread.start()
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        # Connections that are still open go on being carried until their bots end.
        loop.call_soon_threadsafe(server.close)
