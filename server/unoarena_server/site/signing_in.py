"""Signing in with an invitation, and out again."""

import re

from starlette.responses import Response

from unoarena.errors import AuthenticationError, InvalidInputError
from unoarena_server.accounts import sign_ins
from unoarena_server.runtime import processes
from unoarena_server.site import cookies, outside, sent_forms
from unoarena_server.site.links import PREFIX, link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.route import Route

_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")


def _page(request: PageRequest, status: int = 200, problem: str = "") -> Response:
    secure_site = processes.site_address(request.session)
    key = request.text("renewed")
    renewed = sent_forms.outcome(request.database, request.http, key) if key else None
    return request.render(
        "sign_in",
        status,
        problem=problem,
        why=request.text("why"),
        is_safe=outside.may_sign_in(request.http, request.settings),
        insecure=request.settings.insecure,
        secure_site=secure_site if secure_site.startswith("https:") else "",
        after=request.form.get("next", request.http.query_params.get("next", "")),
        renewed=renewed and renewed.kept,
    )


def _sign_in(request: PageRequest) -> Response:
    if not outside.may_sign_in(request.http, request.settings):
        return _page(request, 403)
    try:
        caller = sign_ins.invited(request.session, str(request.form.get("invitation", "")))
    except (AuthenticationError, InvalidInputError) as error:
        return _page(request, 400, str(error))
    _forget(request)
    with request.database.write() as session:
        request.http.session[cookies.SIGN_IN] = sign_ins.begin(session, caller)
    request.http.session[cookies.TOKEN] = caller.token
    after = str(request.form.get("next", ""))
    if not (_LOCAL_PATH.fullmatch(after) and after.startswith(PREFIX.get())):
        after = link("console" if caller.at_least("organiser") else "me")
    return request.redirect(after, f"You are signed in as {caller.name}.")


def _sign_out(request: PageRequest) -> Response:
    _forget(request)
    return request.redirect(link("sign-in"), "You are signed out.")


def _forget(request: PageRequest) -> None:
    if key := request.http.session.get(cookies.SIGN_IN):
        with request.database.write() as session:
            sign_ins.end(session, key)
    request.http.session.clear()


ROUTES = [
    Route("/sign-in", _page, needs="nothing"),
    Route("/sign-in", _sign_in, "POST", needs="nothing", once=False),
    Route("/sign-out", _sign_out, "POST", once=False),
]
