"""The list of tournaments, a series, and a tournament's standings."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Text, cast, exists, func, select
from sqlalchemy.orm import aliased
from starlette.responses import Response

from unoarena import records
from unoarena._core.luck import measured_share
from unoarena._core.states import UNFINISHED, TournamentState
from unoarena._core.text import unknown
from unoarena.errors import NotFoundError
from unoarena_server.site import charts
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import UNLISTED, Standings, Tournament, TournamentKind
from unoarena_server.store.reasons import WaitReason
from unoarena_server.tournaments.lifecycle import lookup, standings, waits, wording
from unoarena_server.tournaments.spec import TournamentSpec

PUBLIC = Tournament.kind.not_in(UNLISTED)

_IN_A_LIST = 20


@dataclass(frozen=True)
class Summary:
    """What anybody may know of a tournament's course."""

    row: Tournament
    spec: TournamentSpec
    waiting_for: str
    note: str
    seconds_left: float | None
    starts_at: datetime | None
    """When it or its next run is due, unless that has passed."""

    @property
    def progress(self) -> float:
        return min(1.0, (self.row.games + self.row.walkovers) / max(1, self.row.planned_games))

    @property
    def live(self) -> bool:
        return self.row.state in UNFINISHED

    @property
    def knockouts(self) -> list[int]:
        return [at for at, stage in enumerate(self.spec.stages) if stage.format == "knockout"]

    @property
    def group_stages(self) -> list[int]:
        return [at for at, stage in enumerate(self.spec.stages) if stage.groups > 1]

    @property
    def latest_groups(self) -> int:
        """Of `group_stages`, the last that has begun, or else the first."""
        begun = [at for at in self.group_stages if at <= self.row.stage]
        return begun[-1] if begun else self.group_stages[0]


def summarise(request: PageRequest, row: Tournament) -> Summary:
    wait = waits.current_wait(request.session, row)
    # The pace so far says nothing of how long somebody will stay away.
    held_up = wait and (wait.needs_operator or wait.reason is WaitReason.ABSENT_BOTS)
    due = row.due_at if row.state == TournamentState.SCHEDULED else None
    return Summary(
        row,
        lookup.spec_of(row),
        wording.waiting_for(wait, public=True),
        wording.note(row, public=True),
        None if held_up else _seconds_left(request, row),
        due if due and due > database_now(request.session) else None,
    )


def _seconds_left(request: PageRequest, row: Tournament) -> float | None:
    if (
        row.state != TournamentState.RUNNING
        or row.started_at is None
        or row.kind == TournamentKind.LADDER
    ):
        return None
    pace, now = request.activity.pace(row.id), database_now(request.session)
    if not pace and row.progressed_at and (now - row.progressed_at).total_seconds() < 30:
        pace = row.games / max(1.0, (now - row.started_at).total_seconds())
    return max(1.0, (row.planned_games - row.games - row.walkovers) / pace) if pace else None


def find(request: PageRequest, *, played: bool = True) -> Summary:
    """The tournament that the address names. If `played`, a series stands for its latest run."""
    name = request.text("name")
    row = (lookup.find_played if played else lookup.find)(request.session, name)
    if row.kind in UNLISTED:
        raise NotFoundError(unknown("tournament", name, ()))
    return summarise(request, row)


def chosen_variant(request: PageRequest, tournament: Summary) -> str:
    """A variant's key, or empty for all of them."""
    variant = request.text("variant")
    if variant and variant not in tournament.spec.variants:
        raise NotFoundError(unknown("variant", variant, tournament.spec.variants))
    return variant


def table(request: PageRequest, tournament: Summary, variant: str = "") -> list[records.Standing]:
    rows = standings.read(request.session, tournament.row)
    return [row for row in rows if row.variant == variant]


def without_a_later_run(state: TournamentState | None = None) -> ColumnElement[bool]:
    """Of a series, only the latest run is left, or the latest in this state, or else itself."""
    later = aliased(Tournament)
    found = exists().where(
        later.series_id == func.coalesce(Tournament.series_id, Tournament.id),
        later.id > Tournament.id,
    )
    # The cast keeps SQLite from searching by state, which nearly all of the past shares.
    return ~(found.where(cast(later.state, Text) == state.value) if state else found)


def _newest(
    request: PageRequest, which: ColumnElement[bool], start: int, count: int
) -> Sequence[Tournament]:
    query = select(Tournament).where(which).order_by(Tournament.id.desc())
    return request.session.scalars(query.offset(start).limit(count)).all()


def _listing(request: PageRequest, rows: Sequence[Tournament]) -> dict[str, object]:
    return {
        "rows": [summarise(request, row) for row in rows],
        "leaders": request.leaders.of(request.session, rows),
    }


def index(request: PageRequest) -> Response:
    """A series is one entry, with its latest run, and stands where that run would."""
    session = request.session
    page = request.page(
        lambda start, count: _newest(request, PUBLIC & without_a_later_run(), start, count),
        session.scalar(select(func.count()).where(PUBLIC, Tournament.series_id.is_(None))),
        size=_IN_A_LIST,
    )
    rows: list[Tournament] = []
    for row in page.rows:
        rows += [session.get_one(Tournament, row.series_id), row] if row.series_id else [row]
    return request.render("tournaments", page=page, **_listing(request, rows))


def _series(request: PageRequest, series: Summary) -> Response:
    page = request.page(
        lambda start, count: _newest(request, Tournament.series_id == series.row.id, start, count),
        series.row.runs,
        size=_IN_A_LIST,
    )
    return request.render("series", t=series, page=page, **_listing(request, page.rows))


def _groups(request: PageRequest, tournament: Summary, variant: str) -> Response:
    stage = request.number("groups", 1) - 1
    if stage not in tournament.group_stages:
        raise NotFoundError(f"{tournament.row.name} has no such stage of groups.")
    groups = standings.of_groups(request.session, tournament.row, stage, variant)
    return request.render("groups", t=tournament, variant=variant, stage=stage, groups=groups)


def show(request: PageRequest) -> Response:
    tournament = find(request, played=False)
    if tournament.row.kind == TournamentKind.SERIES:
        return _series(request, tournament)
    variant = chosen_variant(request, tournament)
    if request.text("groups"):
        return _groups(request, tournament, variant)
    rows = table(request, tournament, variant)
    page = request.page_of(rows, size=100)
    played, by_luck = (
        [r for r in page.rows if r.games > r.walkovers],
        tournament.spec.ranks_without_luck,
    )
    ranked = [(by_luck and row.adjusted) or row for row in played]
    ends = [end for row in ranked for end in (row.low, row.high)]
    # A newcomer's first interval would flatten everybody else's.
    elos = [
        row.elo + side * tournament.spec.precision
        for row in page.rows
        if row.elo
        for side in (-1, 1)
    ]
    stored = request.session.scalar(
        select(Standings.revision).filter_by(tournament_id=tournament.row.id)
    )
    even = 1 / tournament.spec.seats
    return request.render(
        "ladder" if tournament.spec.is_ladder else "standings",
        t=tournament,
        variant=variant,
        page=page,
        podium=[row for row in rows if 1 <= row.place <= 3 and row.games > row.walkovers],
        swiss=any(row.swiss_points for row in rows),
        even=even,
        measured=measured_share(rows),
        # The last games of a cancelled tournament reach its standings a moment later.
        catching_up=stored is not None and stored < tournament.row.revision,
        axis=charts.scale(elos, 40, steps=6)
        if elos
        else charts.scale([*ends, even], 0.04, steps=6),
    )
