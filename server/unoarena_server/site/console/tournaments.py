"""The tournaments that an organiser runs: who is in each, and pausing and cancelling it."""

from collections import Counter

from sqlalchemy import select
from starlette.responses import Response

from unoarena import records
from unoarena._core.elo import ANCHOR
from unoarena._core.states import UNFINISHED
from unoarena_server.site import form_pages
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import tournaments
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    UNLISTED,
    Account,
    Bot,
    Entrant,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.tournaments.lifecycle import lookup


def find(request: PageRequest) -> tournaments.Summary:
    return tournaments.find(request, played=False)


def address(name: str) -> str:
    return link("console/tournaments", name)


def index(request: PageRequest) -> Response:
    session, is_open = request.session, Tournament.state.in_(UNFINISHED)
    listed = select(Tournament).where(Tournament.kind.not_in(UNLISTED))
    listed = listed.where(is_open | Tournament.series_id.is_(None))
    listed = listed.order_by(is_open.desc(), Tournament.id.desc())
    page = request.page(
        lambda start, count: [
            tournaments.summarise(request, row)
            for row in session.scalars(listed.offset(start).limit(count))
        ],
        size=20,
    )
    has_authors = session.scalar(select(Account.id).filter_by(role="author").limit(1))
    live = any(each.row.state == "running" for each in page.rows) or "slow"
    return request.render("console/tournaments", page=page, has_authors=has_authors, live=live)


def show(request: PageRequest) -> Response:
    summary = find(request)
    row = summary.row
    shown: records.Tournament = request.call("GetTournament", tournament=row.name)["tournament"]
    entries = request.call_for_all("ListEntries", tournament=row.name)
    # Those who are missing are the ones to act on.
    entries.sort(key=lambda each: not each.reason)
    runs = select(Tournament).filter_by(series_id=row.id).order_by(Tournament.id.desc())
    is_series = row.kind == TournamentKind.SERIES
    return request.render(
        "console/tournament",
        summary=summary,
        shown=shown,
        can_be_joined=lookup.can_be_joined(row),
        still_playing=set() if shown.ladder else _in_latest_leg(request, row),
        anchor=ANCHOR if shown.ladder else "",
        entries=request.page_of(entries, "entries"),
        entered=Counter(not each.reason for each in entries)[True],
        standings=request.page_of([] if is_series else shown.standings),
        runs=request.page(
            lambda start, count: request.session.scalars(runs.offset(start).limit(count)).all(),
            name="runs",
            size=10,
        ),
        live=(row.state == "running" and not shown.ladder) or "slow",
    )


def _in_latest_leg(request: PageRequest, tournament: Tournament) -> set[str]:
    leg = lookup.latest_leg(request.session, tournament.id)
    seated = {each for _, *table in (leg.tables if leg else ()) for each in table}
    names = select(Bot.name, Version.number).select_from(Entrant).join(Version).join(Bot)
    rows = request.session.execute(names.where(among(Entrant.id, seated)))
    return {f"{bot}@{number}" for bot, number in rows}


def pause(request: PageRequest) -> Response:
    name = find(request).row.name
    request.call("PauseTournament", tournament=name)
    return request.redirect(address(name), f"{name} is paused. Games in flight are finished.")


def resume(request: PageRequest) -> Response:
    name = find(request).row.name
    request.call("ResumeTournament", tournament=name)
    return request.redirect(address(name), f"{name} goes on.")


def cancel(request: PageRequest) -> Response:
    row = find(request).row
    name, verb = row.name, "End"
    if row.kind == TournamentKind.SERIES:
        text = "No more runs start. One that is under way plays on, unless you cancel it too."
    elif row.kind == TournamentKind.LADDER and row.started_at:
        text = "It keeps its places, and takes in no more versions."
    else:
        verb, text = "Cancel", "Its games are kept, but it has no winner and gives no places."

    def act() -> Response:
        state = request.call("CancelTournament", tournament=name)["tournament"].state
        return request.redirect(address(name), f"{name} is {state}.")

    return form_pages.ask(
        request,
        act,
        title=f"{verb} {name}?",
        text=f"{text} That cannot be undone.",
        button=f"{verb} it for good",
        back=address(name),
        danger=True,
    )
