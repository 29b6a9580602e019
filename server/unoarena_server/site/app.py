"""The site's addresses, its headers, and what it answers when something is wrong."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from anyio import to_thread
from starlette.applications import Starlette
from starlette.convertors import StringConvertor, register_url_convertor
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unoarena.errors import InvalidInputError, LimitError, NotFoundError, UnavailableError
from unoarena_server.runtime.settings import Settings
from unoarena_server.site import probes, rendering
from unoarena_server.site.activity import Activity
from unoarena_server.site.leaders import Leaders
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import (
    bots,
    downloads,
    head_to_head,
    home,
    join,
    knockout,
    leaderboards,
    matches,
    replay,
    tournaments,
    variants,
)
from unoarena_server.site.refreshes import Refreshes
from unoarena_server.store.database import Database

_TOURNAMENT = "/tournaments/{name:tournament}"
_OVERVIEW = f"{_TOURNAMENT}/head-to-head.png"
_PAGES: dict[str, Callable[[PageRequest], Response]] = {
    "/": home.show,
    "/tournaments": tournaments.index,
    _TOURNAMENT: tournaments.show,
    f"{_TOURNAMENT}/head-to-head": head_to_head.show,
    _OVERVIEW: head_to_head.overview,
    f"{_TOURNAMENT}/bracket": knockout.show,
    f"{_TOURNAMENT}/matches": matches.of_tournament,
    f"{_TOURNAMENT}/standings.csv": downloads.standings_csv,
    f"{_TOURNAMENT}/standings.json": downloads.standings_json,
    f"{_TOURNAMENT}/games.jsonl": downloads.games,
    "/matches": matches.of_bot,
    "/matches/{match}": matches.show,
    "/games": replay.go_to,
    "/games/{game}": replay.show,
    "/games/{game}/steps.json": replay.steps_json,
    "/games/{game}/game.json": replay.game_json,
    "/games/{game}/game.txt": replay.transcript,
    "/leaderboards": leaderboards.show,
    "/leaderboards/{variant}": leaderboards.show,
    "/bots": bots.index,
    "/bots/{bot:path}": bots.show,
    "/variants": variants.index,
    "/variants/{variant}": variants.show,
    "/join": join.show,
    "/join/sdk/{file}": join.wheel,
    "/join/unoarena-proto.zip": join.contract,
    "/join/unoarena/v1/{file}": join.proto,
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
# Fewer than the database has connections, so that the heartbeat always finds one.
_THREADS = 8


class _TournamentName(StringConvertor):
    regex = "[^/]+(?:/[0-9]+)?"


register_url_convertor("tournament", _TournamentName())


def make_app(
    database: Database, settings: Settings, problem: Callable[[], str | None]
) -> Starlette:
    """`problem` says why the process is not ready, if it is not."""
    activity, leaders, refreshes = Activity(database), Leaders(), Refreshes()

    def answer(page: Callable[[PageRequest], Response], request: Request) -> Response:
        with database.read() as session:
            return page(PageRequest(request, session, database, settings, activity, leaders))

    def endpoint(path: str) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            make = partial(to_thread.run_sync, answer, _PAGES[path], request)
            refreshing = "X-Refresh" in request.headers and _is_page(path)
            if refreshing or path == _OVERVIEW:
                address = f"{request.scope['path']}?{request.query_params}"
                return await refreshes.answer(address, make)
            return await make()

        return respond

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        activity.start()
        yield
        activity.stop()

    routes = [
        *probes.routes(database, problem),
        Route("/static/{name}", rendering.asset),
        Route("/favicon.ico", rendering.asset),
        *(Route(path, endpoint(path)) for path in _PAGES),
    ]
    failures = (HTTPException, NotFoundError, InvalidInputError, LimitError, UnavailableError)
    return Starlette(
        routes=routes,
        middleware=[Middleware(_with_headers), Middleware(GZipMiddleware, compresslevel=3)],
        exception_handlers=dict.fromkeys((*failures, Exception), _explain),
        lifespan=lifespan,
    )


def _is_page(path: str) -> bool:
    """As against a file. The Join page names the host that was asked, so it is never shared."""
    return "." not in path and not path.startswith("/join")


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def add(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, add)

    return wrapped


async def _explain(_: Request, error: Exception) -> Response:
    headers = {}
    match error:
        case HTTPException(status_code=405):
            status, title, text = 405, "This site is read-only", "Use the unoarena command."
            headers = {"Allow": "GET, HEAD"}
        case HTTPException():
            status, title, text = 404, "No such page", "Nothing in this arena has that address."
        case NotFoundError():
            status, title, text = 404, "No such page", str(error)
        case InvalidInputError():
            status, title, text = 400, "That address is not right", str(error)
        case LimitError():
            status, title, text = 429, "The site is busy", str(error)
            headers = {"Retry-After": "60"}
        case UnavailableError():
            # The error's own text names the database's host, which is the operator's business.
            status, title = 503, "The arena is away for a moment"
            text = "Its database cannot be reached. Try again shortly, or tell the operator."
            headers = {"Retry-After": "5"}
        case _:
            status, title, text = 500, "This page failed", "The operator's log says why."
    response = rendering.render("error", {"status": status, "title": title, "text": text}, status)
    response.headers.update(_HEADERS | headers)
    return response
