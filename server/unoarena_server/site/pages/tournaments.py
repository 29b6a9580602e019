"""The list of tournaments, a series, and a tournament's standings."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from starlette.responses import Response

from unoarena import records
from unoarena.errors import NotFoundError
from unoarena.rules._spelling import unknown
from unoarena_server.site import charts
from unoarena_server.site.visit import Page, Visit
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Standings, Tournament
from unoarena_server.tournaments import lookup, standings
from unoarena_server.tournaments.model import TournamentSpec

PUBLIC = Tournament.kind != "trial"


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
        return self.row.state in lookup.UNFINISHED

    @property
    def knockouts(self) -> list[int]:
        return [at for at, stage in enumerate(self.spec.stages) if stage.format == "knockout"]


def summarise(visit: Visit, row: Tournament) -> Summary:
    going_on = row.state in lookup.UNFINISHED
    waiting_for = lookup.to_record(visit.session, row).waiting_for if going_on else ""
    note = row.note
    # What follows the first sentence of these can name the operator's files or a roster's group.
    if waiting_for.startswith("the operator"):
        waiting_for = waiting_for.partition(". ")[0]
    if note.startswith("It could not"):
        note = f"{note.partition('. ')[0]}. `unoarena tournament show` says why."
    # The pace so far says nothing of how long somebody will stay away.
    held_up = waiting_for.startswith("the operator") or waiting_for.endswith("to connect")
    left = None if held_up else _seconds_left(visit, row)
    return Summary(row, lookup.spec_of(row), waiting_for, note, left)


def _seconds_left(visit: Visit, row: Tournament) -> float | None:
    if row.state != "running" or row.started_at is None:
        return None
    pace, now = visit.activity.pace(row.id), utc_now()
    if not pace and row.progressed_at and (now - row.progressed_at).total_seconds() < 30:
        pace = row.games / max(1.0, (now - row.started_at).total_seconds())
    return max(1.0, (row.planned_games - row.games - row.walkovers) / pace) if pace else None


def find(visit: Visit, *, played: bool = True) -> Summary:
    """The tournament that the address names. If `played`, a series stands for its latest run."""
    name = visit.text("name")
    row = (lookup.find_played if played else lookup.find)(visit.session, name)
    if row.kind == "trial":
        raise NotFoundError(unknown("tournament", name, ()))
    return summarise(visit, row)


def chosen_variant(visit: Visit, tournament: Summary) -> str:
    """A variant's key, or empty for all of them."""
    variant = visit.text("variant")
    if variant and variant not in tournament.spec.variants:
        raise NotFoundError(unknown("variant", variant, tournament.spec.variants))
    return variant


def table(visit: Visit, tournament: Summary, variant: str = "") -> list[records.Standing]:
    rows = standings.read(visit.session, tournament.row.id)
    return [row for row in rows if row.variant == variant]


def _listing(visit: Visit, which: ColumnElement[bool]) -> dict[str, object]:
    query = select(Tournament).where(which).order_by(Tournament.id.desc())
    page: Page[Summary] = visit.page(
        lambda start, count: [
            summarise(visit, row) for row in visit.session.scalars(query.offset(start).limit(count))
        ],
        visit.session.scalar(select(func.count(Tournament.id)).where(which)),
        size=20,
    )
    rows = [each.row for each in page.rows]
    return {"page": page, "leaders": visit.leaders.of(visit.session, rows)}


def index(visit: Visit) -> Response:
    return visit.render("tournaments", **_listing(visit, PUBLIC))


def show(visit: Visit) -> Response:
    tournament = find(visit, played=False)
    if tournament.row.kind == "series":
        runs = _listing(visit, Tournament.series_id == tournament.row.id)
        return visit.render("series", t=tournament, **runs)
    variant = chosen_variant(visit, tournament)
    rows = table(visit, tournament, variant)
    page = visit.page_of(rows, size=100)
    ends = [end for row in page.rows if row.games for end in (row.low, row.high)]
    stored = visit.session.scalar(
        select(Standings.revision).filter_by(tournament_id=tournament.row.id)
    )
    even = 1 / tournament.spec.seats
    return visit.render(
        "standings",
        t=tournament,
        variant=variant,
        page=page,
        podium=[row for row in rows if 1 <= row.place <= 3 and row.games],
        swiss=any(row.swiss_points for row in rows),
        even=even,
        # The last games of a cancelled tournament reach its standings a moment later.
        catching_up=stored is not None and stored < tournament.row.revision,
        axis=charts.scale([*ends, even], 0.04, steps=6),
    )
