"""The site's process."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from unoarena_server.heartbeat import Heartbeat
from unoarena_server.settings import Settings
from unoarena_server.store.database import Database


def run(settings: Settings, on_ready: Callable[[], None]) -> None:
    """Serve until SIGTERM or SIGINT."""
    heartbeat = Heartbeat(Database(settings.database_url), settings, "web")

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        heartbeat.start()
        on_ready()
        yield
        heartbeat.stop()

    def health(_: Request) -> PlainTextResponse:
        return PlainTextResponse("ok\n")

    host, port = settings.http_address
    app = Starlette(routes=[Route("/healthz", health)], lifespan=lifespan)
    uvicorn.run(app, host=host, port=port, log_config=None, access_log=False)
