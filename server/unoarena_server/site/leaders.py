"""Who stands first in each tournament, for lists of them."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena._core.states import TournamentState
from unoarena_server.store.lists import among
from unoarena_server.store.models import Standings, Tournament
from unoarena_server.tournaments.lifecycle.lookup import spec_of


class Leaders:
    """Standings can run to megabytes, so each leader is remembered until they change."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[int, str]] = {}

    def of(self, session: Session, tournaments: Sequence[Tournament]) -> dict[int, str]:
        """Versions, by tournament id. One that is cancelled, or has no result yet, has none."""
        played = {
            each.id: each
            for each in tournaments
            if each.games + each.walkovers and each.state != TournamentState.CANCELLED
        }
        query = select(Standings.tournament_id, Standings.revision)
        found = {}
        for key, revision in session.execute(query.where(among(Standings.tournament_id, played))):
            known = self._known.get(key)
            if known is None or known[0] != revision:
                known = self._known[key] = (revision, _leader(session, played[key]))
            if known[1]:
                found[key] = known[1]
        return found


def _leader(session: Session, tournament: Tournament) -> str:
    # Yardsticks take no place, but may stand above the leader.
    top = (Standings.rows[at] for at in range(len(spec_of(tournament).yardsticks) + 1))
    rows = session.execute(select(*top).where(Standings.tournament_id == tournament.id)).one()
    first = (row for row in rows if row and row["place"] == 1)
    ahead = (row for row in first if row["wins"] or row["walkover_wins"])
    return next((f"{row['bot']}@{row['version']}" for row in ahead), "")
