"""An author's home: their bots, the tournaments to come, and their challenges."""

from dataclasses import dataclass

from sqlalchemy import select
from starlette.responses import Response

from unoarena import records
from unoarena._core.states import VersionState
from unoarena_server.site.author import standing
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Tournament, TournamentKind
from unoarena_server.tournaments.lifecycle.lookup import spec_of

_VERSIONS_LOOKED_AT = 5
_CHALLENGES_SHOWN = 8


@dataclass(frozen=True)
class _Shown:
    newest: records.Version
    current: records.Version | None
    places: list[standing.Place]
    comparison: records.Comparison | None


def show(request: PageRequest) -> Response:
    session, owners = request.session, request.caller.owners.values()
    bots, ladders = standing.bots_of(request, owners), standing.ladders(request)
    page = request.page_of([bot for bot in bots if not bot.retired], size=10)
    entries = standing.entries(request)
    shown = [_describe(request, bot, ladders, entries) for bot in page.rows]
    own = select(Tournament).where(
        Tournament.kind == TournamentKind.CHALLENGE, among(Tournament.challenger_id, list(owners))
    )
    challenges = session.scalars(own.order_by(Tournament.id.desc()).limit(_CHALLENGES_SHOWN))
    return request.render(
        "author/home",
        page=page,
        bots=shown,
        retired=[bot.name for bot in bots if bot.retired],
        entries=entries,
        challenges=[(row, spec_of(row)) for row in challenges],
        live=any(each.newest.state == VersionState.TRIAL for each in shown) or "slow",
    )


def _describe(
    request: PageRequest,
    bot: Bot,
    ladders: list[records.Tournament],
    entries: list[tuple[records.Entry, Tournament]],
) -> _Shown:
    def listed(name: str) -> list[records.Version]:
        return list(
            request.call("ListVersions", bot=name, page_size=_VERSIONS_LOOKED_AT)["versions"]
        )

    versions = listed(bot.name)
    if bot.current and not any(each.current for each in versions):
        versions += listed(f"{bot.name}@{bot.current}")
    current = next((each for each in versions if each.current), None)
    if current is None:
        return _Shown(versions[0], None, [], None)
    places = standing.places(ladders, current)
    settled = not standing.is_settling(current, places, entries)
    comparison = standing.against_the_last(request, current, versions) if settled else None
    return _Shown(versions[0], current, places, comparison)
