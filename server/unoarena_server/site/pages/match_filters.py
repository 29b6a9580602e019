"""The parameters that narrow a list of matches to those that some figure was counted from."""

from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import aliased

from unoarena._core.states import LadderState
from unoarena._core.text import unknown
from unoarena.errors import NotFoundError
from unoarena_server.site import wording
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.lists import among
from unoarena_server.store.models import UNLISTED, Entrant, Leg, Match, Player, Pool, Tournament
from unoarena_server.tournaments.lifecycle import standings
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.results import BEGUN

_LISTED = Tournament.kind.not_in(UNLISTED)
_ONLY: dict[str, tuple[ColumnElement[bool], str]] = {
    "counted": (_LISTED & Match.counted, "matches that count in standings"),
    "uncounted": (_LISTED & ~Match.counted, "matches that no longer count"),
    "rated": (Match.rated & (Match.played > 0), "rated matches"),
    **{kind: (Tournament.kind == kind, f"matches of the kind “{kind}”") for kind in UNLISTED},
}


@dataclass
class Filters:
    conditions: list[ColumnElement[bool]] = field(default_factory=list)
    """On a match, its pool and its tournament."""
    words: list[str] = field(default_factory=list)

    def add(self, condition: ColumnElement[bool], words: str) -> None:
        self.conditions.append(condition)
        self.words.append(words)


def everything(request: PageRequest) -> str:
    """The address of this list without its filters."""
    return request.here(
        **dict.fromkeys(("only", "seats", "scoring", "target", "stage", "group", "page"))
    )


def read(request: PageRequest, tournament: Tournament | None = None) -> Filters:
    filters, only = Filters(), request.text("only")
    if only:
        if only not in _ONLY:
            raise NotFoundError(unknown("kind of match", only, map(str, _ONLY)))
        condition, words = _ONLY[only]
        filters.add(condition & BEGUN, words)
    if seats := request.number("seats", 0):
        filters.add(Pool.seats == seats, f"{seats} seats")
    if scoring := request.text("scoring"):
        target = request.number("target", 0, least=0)
        same = (Pool.scoring == scoring) & (Pool.target == target)
        filters.add(same, wording.scoring(scoring, target))
    if tournament and request.text("stage"):
        _add_stage(filters, request, tournament)
    if tournament and only == "counted" and spec_of(tournament).is_ladder:
        filters.add(~_with_a_replaced_version(), "between the bots’ latest versions")
    return filters


def _add_stage(filters: Filters, request: PageRequest, tournament: Tournament) -> None:
    stages, at = spec_of(tournament).stages, request.number("stage", 1) - 1
    if at >= len(stages):
        raise NotFoundError(f"{tournament.name} has no stage {at + 1}.")
    legs = select(Leg.id).filter_by(tournament_id=tournament.id, stage=at)
    filters.add(Match.leg_id.in_(legs), f"the stage “{stages[at].name}”")
    if group := request.text("group"):
        names = standings.group_names(stages[at].groups) if stages[at].groups > 1 else []
        if group not in names:
            raise NotFoundError(unknown("group", group, names))
        # A stage of groups has one leg.
        tables = request.session.scalar(legs.with_only_columns(Leg.tables)) or []
        own = [index for index, table in enumerate(tables) if names[table[0]] == group]
        filters.add(among(Match.table_index, own), f"group {group}")


def _with_a_replaced_version() -> ColumnElement[bool]:
    """A ladder's standings drop such a match, but keep those of a bot that has left."""
    seated, successor = aliased(Player), aliased(Entrant)
    replaced = exists().where(
        successor.tournament_id == Entrant.tournament_id,
        successor.bot_id == Entrant.bot_id,
        or_(successor.id > Entrant.id, successor.ladder_state.is_distinct_from(LadderState.LEFT)),
    )
    return exists().where(
        seated.match_id == Match.id,
        seated.entrant_id == Entrant.id,
        Entrant.ladder_state == LadderState.LEFT,
        replaced,
    )
