"""A tournament's bracket."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from starlette.responses import Response

from unoarena._core.luck import MILLION
from unoarena._core.states import OPEN_MATCHES, MatchState
from unoarena.errors import NotFoundError
from unoarena_server.site import bracket
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import tournaments
from unoarena_server.store.lists import among
from unoarena_server.store.models import UNMEASURED, Bot, Entrant, Leg, Match, Player, Version
from unoarena_server.tournaments.formats.knockout import table_winner
from unoarena_server.tournaments.lifecycle.results import MISSED, REPLAYED, UNOPPOSED

# Unless asked for more, a bracket is drawn from the first leg that has no more tables than this.
_TABLES_AT_A_GLANCE = 8

_Counts = Counter[tuple[int, int, int]]
"""By leg, table and entrant."""


@dataclass(frozen=True)
class _Line:
    """An entrant at a table."""

    bot: str
    seed: int
    wins: int | None
    missed: int
    unopposed: int
    through: bool
    out: bool
    disqualified: bool

    @property
    def walkovers(self) -> list[str]:
        counts = {"missed": self.missed, "unopposed": self.unopposed}
        return [f"{count:,} {word}" for word, count in counts.items() if count]


def show(request: PageRequest) -> Response:
    tournament = tournaments.find(request)
    row, knockouts = tournament.row, tournament.knockouts
    begun = [each for each in knockouts if each <= row.stage] or knockouts
    stage = request.number("stage", begun[-1] + 1 if begun else 1) - 1
    if stage not in knockouts:
        raise NotFoundError(f"{row.name} has no such knockout stage, so there is no bracket.")
    query = select(Leg.id, Leg.tables, Leg.unqueued).filter_by(tournament_id=row.id, stage=stage)
    legs = request.session.execute(query.order_by(Leg.id)).all()
    columns = bracket.columns([leg.tables for leg in legs], tournament.spec.seats)
    small = (at for at, each in enumerate(columns, 1) if len(each) <= _TABLES_AT_A_GLANCE)
    paired = max(1, len(legs))
    first = min(request.number("from", next(small, 1)), paired)
    lines = _lines(request, tournament, stage, [(leg.id, leg.unqueued) for leg in legs], columns)
    shown = [
        (box, lines[leg.id, box.index])
        for leg, boxes in list(zip(legs, columns, strict=False))[first - 1 :]
        for box in boxes
    ]
    names = {line.bot for _, own in shown for line in own}
    box_width = bracket.width_for(names)
    folded = {name: bracket.fold(name, box_width) for name in names}
    for box, own in shown:
        box.further_lines = sum(len(folded[line.bot]) - 1 + len(line.walkovers) for line in own)
    width, height = bracket.lay_out(columns[first - 1 :], box_width)
    return request.render(
        "bracket",
        t=tournament,
        stage=stage,
        legs=[leg.id for leg in legs],
        columns=columns,
        first=first,
        lines=lines,
        width=width,
        height=height,
        folded=folded,
        row_height=bracket.ROW,
        line_height=bracket.LINE,
        walkovers=any(line.walkovers for _, own in shown for line in own),
    )


def _lines(
    request: PageRequest,
    tournament: tournaments.Summary,
    stage: int,
    legs: Sequence[tuple[int, int]],
    columns: Sequence[Sequence[bracket.Box]],
) -> dict[tuple[int, int], list[_Line]]:
    """By leg id and table. `legs` are ids, each with its count of tables not yet queued."""
    if not legs:
        return {}
    row = tournament.row
    entered = select(Entrant.id, Bot.name, Version.number, Entrant.disqualified, Entrant.yardstick)
    entered = entered.select_from(Entrant).join(Version).join(Bot)
    entered = entered.where(Entrant.tournament_id == row.id)
    entrants = {each.id: each for each in request.session.execute(entered)}
    names = {
        key: f"{each.name}@{each.number}" if "/" in each.name or each.number > 1 else each.name
        for key, each in entrants.items()
    }
    drawn = (each for each in row.seeds[stage] if not entrants[each].yardstick)
    seeds = {each: seed for seed, each in enumerate(drawn, 1)}
    competing = {each: seed for each, seed in seeds.items() if not entrants[each].disqualified}
    wins, luck, missed, unopposed, undecided = _results(
        request, tournament, [leg for leg, _ in legs]
    )
    found = {}
    for number, ((leg, unqueued), boxes) in enumerate(zip(legs, columns, strict=False), 1):
        later = {each for box in columns[number] for each in box.entrants} if boxes[1:] else set()
        for box in boxes:
            won = tuple(wins[leg, box.index, each] for each in box.entrants)
            settled = (leg, box.index) not in undecided and box.index < len(boxes) - unqueued
            winner = next((each for each in box.entrants if each in later), None)
            if winner is None and settled:
                keys = {each: (leg, box.index, each) for each in box.entrants}
                merits = {
                    each: (wins[key] - luck[key] / MILLION + unopposed[key], -missed[key])
                    for each, key in keys.items()
                }
                winner = table_winner(merits, competing)
            found[leg, box.index] = [
                _Line(
                    names[each],
                    seeds[each],
                    count if any(won) else None,
                    missed[leg, box.index, each],
                    unopposed[leg, box.index, each],
                    each == winner,
                    winner is not None and each != winner,
                    entrants[each].disqualified,
                )
                for each, count in zip(box.entrants, won, strict=True)
            ]
    return found


def _results(
    request: PageRequest, tournament: tournaments.Summary, legs: Sequence[int]
) -> tuple[_Counts, _Counts, _Counts, _Counts, set[tuple[int, int]]]:
    """Wins, the luck to take off, missed and unopposed games, and the tables still undecided."""
    query = select(
        *(Match.leg_id, Match.table_index, Match.state, Match.counted, Player.entrant_id),
        *(Player.wins, MISSED.label("missed"), UNOPPOSED.label("unopposed")),
        *(Player.luck, (Match.needs_luck & UNMEASURED).label("awaited")),
    ).join(Player)
    query = query.where(Match.tournament_id == tournament.row.id, among(Match.leg_id, legs))
    wins, luck, missed, unopposed = _Counts(), _Counts(), _Counts(), _Counts()
    undecided = set()
    for each in request.session.execute(query.where(Match.state != MatchState.VOID, ~REPLAYED)):
        key = each.leg_id, each.table_index, each.entrant_id
        wins[key] += each.wins
        luck[key] += each.luck * tournament.spec.ranks_without_luck
        missed[key] += each.missed
        unopposed[key] += each.unopposed
        if (
            each.awaited
            or each.state in OPEN_MATCHES
            or (each.state == MatchState.CANCELLED and each.counted)
        ):
            undecided.add((each.leg_id, each.table_index))
    return wins, luck, missed, unopposed, undecided
