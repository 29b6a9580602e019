"""From a request to its page: who is asking, whether they may, and a thread to answer on."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from anyio import to_thread
from sqlalchemy.orm import Session
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from unoarena._core.text import printable
from unoarena._core.uploads.archive import MAX_OVERHEAD
from unoarena_server.accounts import sign_ins, tokens
from unoarena_server.accounts.tokens import Caller
from unoarena_server.runtime.settings import Settings
from unoarena_server.site import cookies, forms, sent_forms
from unoarena_server.site.activity import Activity
from unoarena_server.site.leaders import Leaders
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.refreshes import Refreshes
from unoarena_server.site.route import Route
from unoarena_server.site.stories import Stories
from unoarena_server.store.database import Database

R = TypeVar("R")

THREADS = 8
SIDE_BY_SIDE = 2
"""For one token, so that its slow operations cannot take every thread."""

# Room for a roster, and for the headers of a folder's many files.
BESIDES_AN_UPLOAD = 3 * MAX_OVERHEAD
# A cookie holds 4 KiB, and JSON spends six bytes on a letter that is not ASCII.
_LONGEST_MESSAGE = 400


class Dispatcher:
    def __init__(
        self, database: Database, settings: Settings, activity: Activity, stories: Stories
    ) -> None:
        self._database, self._settings, self._activity = database, settings, activity
        self._leaders, self._refreshes, self._stories = Leaders(), Refreshes(), stories
        self._threads = asyncio.Semaphore(THREADS)
        self._turns: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    def endpoint(self, routes: Sequence[Route]) -> Callable[[Request], Awaitable[Response]]:
        """For the routes of one path."""
        by_method: dict[str, Route] = {route.method: route for route in routes}

        async def respond(http: Request) -> Response:
            if http.method == "POST":
                return await self._post(by_method["POST"], http)
            return await self._get(by_method["GET"], http)

        return respond

    async def _get(self, route: Route, http: Request) -> Response:
        if not route.is_shared(http):
            async with self._turn(route, http):
                return await self._run([http], self._show, route, http)
        if self._settings.site != "public":
            await self._run([http], self._admit, route, http)
        address = f"{http.scope['path']}?{http.query_params}"

        async def make() -> Response:
            return await self._run(self._refreshes.waiting(address), self._show_to_all, route, http)

        return await self._refreshes.answer(address, make, http)

    async def _post(self, route: Route, http: Request) -> Response:
        limit = forms.MAX_FORM_BYTES
        if route.large:
            await self._run([], self._admit, route, http)
            limit = self._settings.upload_limit + BESIDES_AN_UPLOAD
        async with self._turn(route, http):
            posted = await forms.read(http, limit)
            # A form that has arrived is acted on, even if its sender has gone.
            response = await self._run([], partial(self._act, posted=posted), route, http)
        if isinstance(response, sent_forms.Done) and response.message:
            http.session[cookies.MESSAGE] = printable(response.message, _LONGEST_MESSAGE)
        return response

    def _turn(self, route: Route, http: Request) -> AbstractAsyncContextManager[None]:
        token = http.session.get(cookies.TOKEN) or http.headers.get("Authorization")
        key = token if route.needs in ("author", "organiser") else None
        return (
            self._turns.setdefault(key, asyncio.Semaphore(SIDE_BY_SIDE)) if key else nullcontext()
        )

    async def _run(
        self,
        waiting: Sequence[Request],
        work: Callable[[Route, Request], R],
        route: Route,
        http: Request,
    ) -> R:
        """When a thread is free, unless all who were `waiting` for the answer have gone by then."""
        async with self._threads:
            if waiting and all([await each.is_disconnected() for each in waiting]):
                raise ClientDisconnect
            return await to_thread.run_sync(work, route, http)

    def _admit(self, route: Route, http: Request) -> None:
        with self._database.read() as session:
            route.admit(_viewer(session, http), self._settings)

    def _show(self, route: Route, http: Request) -> Response:
        with self._database.read() as session:
            viewer = _viewer(session, http)
            route.admit(viewer, self._settings)
            return route.page(self._request(http, session, viewer))

    def _show_to_all(self, route: Route, http: Request) -> Response:
        with self._database.read() as session:
            return route.page(self._request(http, session, None))

    def _act(self, route: Route, http: Request, posted: forms.Posted) -> Response:
        key = sent_forms.key_of(http, posted) if route.once and http.session else ""
        # Asked first, since the form may have ended the very sign-in that sent it.
        if key and (earlier := sent_forms.outcome(self._database, http, key)):
            return earlier
        with self._database.read() as session:
            viewer = _viewer(session, http)
            route.admit(viewer, self._settings)
            forms.check_guard(http, posted)
            act = partial(route.page, self._request(http, session, viewer, posted, key))
            return sent_forms.act_once(self._database, http, key, act) if key else act()

    def _request(
        self,
        http: Request,
        session: Session,
        viewer: Caller | None,
        posted: forms.Posted = forms.NOTHING,
        key: str = "",
    ) -> PageRequest:
        shared = self._database, self._settings, self._activity, self._leaders, self._stories
        return PageRequest(http, session, *shared, viewer, posted.fields, posted.files, key)


def _viewer(session: Session, http: Request) -> Caller | None:
    """By the cookie. A script that only reads may send a token instead."""
    scheme, _, token = http.headers.get("Authorization", "").partition(" ")
    viewer = None
    if key := http.session.get(cookies.SIGN_IN):
        viewer = sign_ins.find(session, key)
    elif scheme.lower() == "bearer" and http.method != "POST":
        viewer = tokens.find(session, token.strip())
    http.state.viewer = viewer = viewer if viewer and viewer.account else None
    return viewer
