"""The list of tournaments, a series, and a tournament's standings."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from starlette.responses import Response

from unoarena import records
from unoarena._core.states import UNFINISHED, TournamentState
from unoarena._core.text import unknown
from unoarena.errors import NotFoundError
from unoarena_server.site import charts
from unoarena_server.site.page_request import Page, PageRequest
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import UNLISTED, Standings, Tournament, TournamentKind
from unoarena_server.store.reasons import WaitReason
from unoarena_server.tournaments.lifecycle import lookup, standings, waits, wording
from unoarena_server.tournaments.spec import TournamentSpec

PUBLIC = Tournament.kind.not_in(UNLISTED)


@dataclass(frozen=True)
class Summary:
    """What anybody may know of a tournament's course."""

    row: Tournament
    spec: TournamentSpec
    waiting_for: str
    note: str
    seconds_left: float | None

    @property
    def progress(self) -> float:
        return min(1.0, (self.row.games + self.row.walkovers) / max(1, self.row.planned_games))

    @property
    def live(self) -> bool:
        return self.row.state in UNFINISHED

    @property
    def knockouts(self) -> list[int]:
        return [at for at, stage in enumerate(self.spec.stages) if stage.format == "knockout"]


def summarise(request: PageRequest, row: Tournament) -> Summary:
    wait = waits.current_wait(request.session, row)
    # The pace so far says nothing of how long somebody will stay away.
    held_up = wait and (wait.needs_operator or wait.reason is WaitReason.ABSENT_BOTS)
    return Summary(
        row,
        lookup.spec_of(row),
        wording.waiting_for(wait, public=True),
        wording.note(row, public=True),
        None if held_up else _seconds_left(request, row),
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


def _listing(request: PageRequest, which: ColumnElement[bool]) -> dict[str, object]:
    query = select(Tournament).where(which).order_by(Tournament.id.desc())
    page: Page[Summary] = request.page(
        lambda start, count: [
            summarise(request, row)
            for row in request.session.scalars(query.offset(start).limit(count))
        ],
        request.session.scalar(select(func.count(Tournament.id)).where(which)),
        size=20,
    )
    rows = [each.row for each in page.rows]
    return {"page": page, "leaders": request.leaders.of(request.session, rows)}


def index(request: PageRequest) -> Response:
    return request.render("tournaments", **_listing(request, PUBLIC))


def show(request: PageRequest) -> Response:
    tournament = find(request, played=False)
    if tournament.row.kind == TournamentKind.SERIES:
        runs = _listing(request, Tournament.series_id == tournament.row.id)
        return request.render("series", t=tournament, **runs)
    variant = chosen_variant(request, tournament)
    rows = table(request, tournament, variant)
    page = request.page_of(rows, size=100)
    ends = [end for row in page.rows if row.games > row.walkovers for end in (row.low, row.high)]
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
        # The last games of a cancelled tournament reach its standings a moment later.
        catching_up=stored is not None and stored < tournament.row.revision,
        axis=charts.scale(elos, 40, steps=6)
        if elos
        else charts.scale([*ends, even], 0.04, steps=6),
    )
