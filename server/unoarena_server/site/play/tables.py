"""Finding the viewer's own tables. Nobody else's can be seen, not even by an organiser."""

from dataclasses import dataclass

from sqlalchemy import Select, select

from unoarena._core.states import OPEN_MATCHES
from unoarena.errors import NotFoundError
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.play.bridge import Bridge
from unoarena_server.store.models import PERSON, Match, Sitting, Tournament
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.sittings import Sitter
from unoarena_server.tournaments.spec import TournamentSpec


@dataclass(frozen=True)
class Table:
    match: Match
    tournament: Tournament

    @property
    def spec(self) -> TournamentSpec:
        return spec_of(self.tournament)

    @property
    def rivals(self) -> list[str]:
        return sorted(bot for bot in self.spec.bots if bot.partition("@")[0] != PERSON)

    @property
    def rival_names(self) -> list[str]:
        return list(dict.fromkeys(bot.partition("@")[0] for bot in self.rivals))

    @property
    def is_open(self) -> bool:
        return self.match.state in OPEN_MATCHES


def bridge(request: PageRequest) -> Bridge:
    found: Bridge = request.http.app.state.bridge
    return found


def sitter(request: PageRequest) -> Sitter:
    if request.viewer and request.viewer.account:
        return Sitter.of_account(request.viewer.account)
    return Sitter.of_browser(request.browser)


def _own(request: PageRequest) -> Select[Match, Tournament]:
    query = select(Match, Tournament).select_from(Sitting).join(Match).join(Tournament)
    return query.where(Sitting.sitter == sitter(request).key)


def find(request: PageRequest) -> Table:
    row = request.session.execute(_own(request).where(Match.id == request.number("table", 0)))
    if (found := row.first()) is None:
        raise NotFoundError("You have no such table. Only whoever opened a table can see it.")
    return Table(*found)


def latest(request: PageRequest, count: int) -> list[Table]:
    """The open ones, and then those whose game was finished."""
    is_open = Match.state.in_(OPEN_MATCHES)
    query = _own(request).where(is_open | (Match.played > 0))
    rows = request.session.execute(query.order_by(is_open.desc(), Match.id.desc()).limit(count))
    return [Table(*row) for row in rows]
