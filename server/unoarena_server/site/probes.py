"""What load balancers and Prometheus ask of the site."""

from collections.abc import Callable

from sqlalchemy import select
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from unoarena.errors import UnavailableError
from unoarena_server.store.database import Database
from unoarena_server.store.models import Process


def routes(database: Database, problem: Callable[[], str | None]) -> list[Route]:
    # The checks are coroutines, so that they answer even while every thread waits for SQL.
    async def health(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readiness(_: Request) -> Response:
        reason = problem()
        return PlainTextResponse(f"{reason or 'ok'}\n", 503 if reason else 200)

    def targets(_: Request) -> Response:
        """A process that died without a word stays listed, so that an alert can fire."""
        query = select(Process.metrics, Process.role).where(~Process.stopping)
        try:
            with database.read() as session:
                rows = session.execute(query.order_by(Process.role, Process.metrics)).all()
        except UnavailableError:
            # On an error Prometheus keeps the targets that it has; an empty list would drop them.
            return PlainTextResponse("The database cannot be reached.\n", 503)
        return JSONResponse([{"targets": [at], "labels": {"role": role}} for at, role in rows])

    return [
        Route("/healthz", health),
        Route("/readyz", readiness),
        Route("/prometheus/targets", targets),
    ]
