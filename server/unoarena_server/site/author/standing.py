"""How an author stands: in tournaments, on each ladder, and against their last version."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from unoarena import records
from unoarena._core.states import UNFINISHED, LadderState, TournamentState, VersionState
from unoarena.errors import NotFoundError
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Tournament, TournamentKind

_MOST_REMEMBERED = 5000

_compared: dict[object, records.Comparison | None] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Place:
    """A version on a ladder: overall, or in one of several pools."""

    ladder: records.Tournament
    row: records.Standing
    out_of: int

    @property
    def is_settling(self) -> bool:
        return self.row.ladder_state == LadderState.PLACING


def bots_of(request: PageRequest, owners: Iterable[int]) -> list[Bot]:
    """The newest first, and retired ones last."""
    own = select(Bot).where(among(Bot.owner_id, list(owners)))
    return list(request.session.scalars(own.order_by(Bot.retired, Bot.id.desc())))


def entries(request: PageRequest) -> list[tuple[records.Entry, Tournament]]:
    """Whether the viewer is in each tournament that has not ended."""
    own = request.call_for_all("ListEntries")
    named = select(Tournament).where(among(Tournament.name, [each.tournament for each in own]))
    rows = {row.name: row for row in request.session.scalars(named)}
    return [(each, rows[each.tournament]) for each in own if each.tournament in rows]


def ladders(request: PageRequest) -> list[records.Tournament]:
    running = select(Tournament.name).where(
        Tournament.kind == TournamentKind.LADDER, Tournament.state.in_(UNFINISHED)
    )
    names = request.session.scalars(running.order_by(Tournament.id)).all()
    return [request.call("GetTournament", tournament=name)["tournament"] for name in names]


def places(on: Sequence[records.Tournament], version: records.Version) -> list[Place]:
    found = []
    for ladder in on:
        rows = ladder.standings + (ladder.variant_standings if ladder.variants[1:] else ())
        for row in rows:
            if (row.bot, row.version) == (version.bot, version.version):
                placed = sum(bool(each.place) for each in rows if each.variant == row.variant)
                found.append(Place(ladder, row, placed))
    return found


def is_settling(
    version: records.Version,
    found: Sequence[Place],
    own: Sequence[tuple[records.Entry, Tournament]],
) -> bool:
    """Also in the moments between its trial and a ladder's taking it in."""
    due = {
        row.name
        for entry, row in own
        if version.name in entry.versions
        and (row.kind, row.state) == (TournamentKind.LADDER, TournamentState.RUNNING)
    }
    return any(each.is_settling for each in found) or bool(due - {e.ladder.name for e in found})


def _progress(rating: records.Rating) -> int:
    return rating.games + (rating.adjusted.measured_games if rating.adjusted else 0)


def against_the_last(
    request: PageRequest, version: records.Version, versions: Sequence[records.Version]
) -> records.Comparison | None:
    """A comparison fits whole pools, so it is kept until the games of either have changed."""
    earlier = (v for v in versions if v.version < version.version and v.state == VersionState.READY)
    before = next(earlier, None)
    if before is None or not (version.ratings and before.ratings):
        return None
    key = tuple((v.name, v.received_at, sum(map(_progress, v.ratings))) for v in (version, before))
    if key in _compared:
        return _compared.get(key)
    found: records.Comparison | None
    try:
        found = request.call("CompareBots", first=version.name, second=before.name)["comparison"]
    except NotFoundError:
        found = None
    with _lock:
        if len(_compared) >= _MOST_REMEMBERED:
            del _compared[next(iter(_compared))]
        _compared[key] = found
    return found
