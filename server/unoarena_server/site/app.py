"""The site, put together."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from unoarena.errors import UnoArenaError
from unoarena_server.runtime.settings import Settings
from unoarena_server.site import cookies, errors, headers, outside, probes, rendering
from unoarena_server.site.activity import Activity
from unoarena_server.site.dispatch import Dispatcher
from unoarena_server.site.play import routes as play
from unoarena_server.site.play.bridge import Bridge
from unoarena_server.site.routes import ROUTES
from unoarena_server.site.stories import Stories
from unoarena_server.store.database import Database


def make_app(
    database: Database, settings: Settings, problem: Callable[[], str | None]
) -> Starlette:
    """`problem` says why the process is not ready, if it is not."""
    activity, key = Activity(database), cookies.signing_key(database)
    stories = Stories(settings)
    dispatcher = Dispatcher(database, settings, activity, stories)
    bridge = Bridge(database, settings)
    routes = [*ROUTES, *play.ROUTES]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        activity.start()
        bridge.start()
        yield
        bridge.stop()
        activity.stop()
        stories.close()

    async def explain(http: Request, error: Exception) -> Response:
        response = errors.explain(settings, http, error)
        # The page for a crash passes through no middleware.
        headers.add(response.headers, http.scope)
        return response

    by_path = defaultdict(list)
    for route in routes:
        by_path[route.path].append(route)
    app = Starlette(
        routes=[
            *probes.routes(settings, problem),
            routing.Route("/static/{name}", rendering.asset),
            routing.Route("/favicon.ico", rendering.asset),
            *(
                routing.Route(path, dispatcher.endpoint(own), methods=[r.method for r in own])
                for path, own in by_path.items()
            ),
        ],
        middleware=[
            Middleware(outside.behind_a_proxy, settings),
            Middleware(headers.with_headers),
            Middleware(GZipMiddleware, compresslevel=3),
            Middleware(cookies.with_cookie, key, settings),
        ],
        exception_handlers=dict.fromkeys(
            (HTTPException, UnoArenaError, ClientDisconnect, Exception), explain
        ),
        lifespan=lifespan,
    )
    app.state.key, app.state.routes, app.state.bridge = key, routes, bridge
    return app
