"""A table's page, what its script asks for, and the person's moves."""

import time
from typing import Any

from starlette.responses import JSONResponse, Response

from unoarena._core.game_log import GameLog
from unoarena._core.states import MatchState
from unoarena.errors import InvalidInputError
from unoarena_server.site import steps, wording
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.play import questions, tables
from unoarena_server.site.play.seat import Seat
from unoarena_server.site.play.tables import Table
from unoarena_server.store import games
from unoarena_server.store.reasons import StopReason
from unoarena_server.store.variants import find_variant
from unoarena_server.tournaments.lifecycle import sittings, waits
from unoarena_server.tournaments.lifecycle.wording import waiting_for


def show(request: PageRequest) -> Response:
    table = tables.find(request)
    variant = find_variant(request.session, table.spec.variants[0])
    return request.render("play", table=table, variant=variant)


def state(request: PageRequest) -> Response:
    """All that the browser gets of a game. It comes from the seat's own events, and no others."""
    table = tables.find(request)
    if table.is_open:
        heard = tables.bridge(request).seat(table.match.id)
        # A match that is queued again has lost the game that its stream last heard of.
        seat = heard if table.match.state == MatchState.RUNNING else None
        about = (
            {"state": "playing"} if seat else {"state": "waiting", "note": _wait(request, table)}
        )
    elif table.match.played:
        game = next(games.of_match(request.session, table.match, 0, 1))
        seat = Seat.from_log(GameLog.from_bytes(game.log)) if game.log else None
        about = {"state": "over", "note": "" if seat else "This game's log has been pruned."}
    else:
        seat, about = None, {"state": "closed", "note": _why_closed(table)}
    return JSONResponse(about | (_news(request, seat) if seat else {}))


def _news(request: PageRequest, seat: Seat) -> dict[str, Any]:
    known = request.number("after", 0, least=0) if request.text("deal") == seat.deal else 0
    names, news = steps.names(seat.bots), []
    if known < len(seat.events):
        news = list(steps.steps_after(known, seat.events, seat.variant, names, seat.number))
    question = seat.question and questions.ask(seat, seat.question, names, time.monotonic())
    return {
        "deal": seat.deal,
        "seat": seat.number,
        "names": names,
        "steps": news,
        "question": question,
    }


def _wait(request: PageRequest, table: Table) -> str:
    queued = table.match.state == MatchState.QUEUED
    wait = waits.current_wait(request.session, table.tournament) if queued else None
    return f"Waiting for {waiting_for(wait, public=True) or 'the bots to sit down'}."


def _why_closed(table: Table) -> str:
    stop = table.tournament.stop
    if stop is None:
        return "This table was closed before its game ended."
    if stop.reason is StopReason.ABANDONED:
        return f"This table waited {wording.duration(table.spec.show_up_time)} for you, and closed."
    return f"The game could not start. {stop.detail or 'Try again later, or tell the operator.'}"


def move(request: PageRequest) -> Response:
    """It names the decision that it answers, so that it acts once however often it comes."""
    table = tables.find(request)
    deal, number, action = (str(request.form.get(name, "")) for name in ("deal", "move", "action"))
    if not (number.isdecimal() and len(number) < 10):
        raise InvalidInputError("That move is garbled. Reload the page.")
    if table.is_open:
        tables.bridge(request).answer(table.match.id, deal, int(number), action)
    return Response(status_code=204)


def leave(request: PageRequest) -> Response:
    table = tables.find(request)
    with request.database.write() as session:
        sittings.close(session, table.tournament.id)
    return request.redirect(link("play"), "You have left the table.")
