"""What load balancers and Prometheus ask of the site."""

from collections.abc import Callable

from sqlalchemy import select
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from unoarena_server.runtime.settings import Settings
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.models import Process


def routes(settings: Settings, problem: Callable[[], str | None]) -> list[Route]:
    # The checks are coroutines, so that they answer even while every thread waits for SQL.
    async def health(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readiness(_: Request) -> Response:
        if reason := problem():
            told = reason if settings.site == "public" else "It is not ready."
            return PlainTextResponse(f"{told}\n", 503)
        return PlainTextResponse("ok\n")

    return [Route("/healthz", health), Route("/readyz", readiness)]


def targets(request: PageRequest) -> Response:
    """A process that died without a word stays listed, so that an alert can fire."""
    query = select(Process.metrics, Process.role).where(~Process.stopping)
    rows = request.session.execute(query.order_by(Process.role, Process.metrics))
    return JSONResponse([{"targets": [at], "labels": {"role": role}} for at, role in rows])
