"""Choosing the next matches for one worker, fairly between tournaments."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState, TournamentState
from unoarena_server.runtime import processes
from unoarena_server.store.models import Bot, Entrant, Match, Player, Tournament, Version
from unoarena_workers.matches.placement import Floor, Lineup, in_the_way, place

MATCHES_A_TOURNAMENT = 256
"""How many recently started matches a worker keeps for each tournament. One that has lasted
longer is slow or long, and takes no place from the others."""
MATCHES_A_WORKER = 1024

_CANDIDATES = 512
# A tournament that could play, but for bots or cores that others hold, claims them after this.
_PATIENCE = 2.0


@dataclass
class Picked:
    streams: dict[int, dict[str, int]]
    """For each connected version, its streams at each usable arbiter."""
    matches: dict[int, str] = field(default_factory=dict)
    """An arbiter for each match to lease."""
    claim: tuple[int, Lineup] | None = None
    """A tournament that has been kept waiting, and its match that others should make way for."""
    queued: bool = False
    """Whether anything waits in the queue at all."""


class Picker:
    def __init__(
        self, fits: Callable[[Collection[int], Collection[int]], bool], hosts: Callable[[], bool]
    ) -> None:
        self._fits = fits
        self._hosts = hosts
        self._kept_waiting: dict[int, float] = {}
        self._kinds: dict[int, str] = {}

    def pick(
        self,
        session: Session,
        arbiters: Sequence[str],
        own: Collection[int],
        recent: Mapping[int, int],
        now: float,
    ) -> Picked:
        """`own` is the worker's matches, and `recent` counts its young ones by tournament."""
        picked = Picked(processes.presence(session, arbiters))
        queued = exists().where(
            Match.state == MatchState.QUEUED, Match.tournament_id == Tournament.id
        )
        waiting = list(
            session.scalars(
                select(Tournament.id).filter_by(state=TournamentState.RUNNING).where(queued)
            )
        )
        picked.queued = bool(waiting)
        self._kept_waiting = {t: since for t, since in self._kept_waiting.items() if t in waiting}
        if not waiting:
            return picked
        floor = Floor(arbiters, picked.streams, self._fits)
        running = select(Match.id, Match.tournament_id, Match.arbiter).filter_by(
            state=MatchState.RUNNING
        )
        lineups = self._lineups(session, select(Match.id).filter_by(state=MatchState.RUNNING))
        playing = set()
        for match, tournament, arbiter in session.execute(running):
            if arbiter and arbiter in arbiters:
                floor.add(tournament, lineups[match], arbiter, here=match in own)
                playing.add(tournament)

        for tournament in sorted(
            waiting, key=lambda t: (self._kept_waiting.get(t, now), t in playing, t)
        ):
            room = MATCHES_A_WORKER - len(own) - len(picked.matches)
            room = min(
                max(room, tournament not in playing),
                MATCHES_A_TOURNAMENT - recent.get(tournament, 0),
            )
            if room <= 0 or not floor.arbiters:
                continue
            candidates = self._candidates(session, floor, tournament)
            free = [t for t in candidates if not (picked.claim and in_the_way(t, picked.claim[1]))]
            placed = place(floor, tournament, free, room)
            picked.matches |= placed
            if placed or tournament in playing or not candidates:
                self._kept_waiting.pop(tournament, None)
            elif now - self._kept_waiting.setdefault(tournament, now) > _PATIENCE:
                picked.claim = picked.claim or (tournament, candidates[0])
        return picked

    def _candidates(self, session: Session, floor: Floor, tournament: int) -> list[Lineup]:
        entered = set(
            session.scalars(select(Entrant.version_id).filter_by(tournament_id=tournament))
        )
        self._learn(session, entered)
        unable = [
            version
            for version in entered
            if floor.is_full(tournament, version)
            or not (self._hosts() if self._kinds[version] == "hosted" else version in floor.streams)
        ]
        if len(entered) - len(unable) < 2:
            return []
        query = select(Match.id).filter_by(state=MatchState.QUEUED, tournament_id=tournament)
        if unable:
            # Adding 0 keeps the planner on the match's own players, off the index by version.
            blocked = exists().where(
                Player.match_id == Match.id, (Player.version_id + 0).in_(unable)
            )
            query = query.where(~blocked)
        return list(self._lineups(session, query.order_by(Match.id).limit(_CANDIDATES)).values())

    def _lineups(self, session: Session, matches: Select[int]) -> dict[int, Lineup]:
        seated = select(Player.match_id, Player.version_id).where(Player.match_id.in_(matches))
        rows = session.connection().execute(seated.order_by(Player.match_id)).all()
        self._learn(session, {version for _, version in rows})
        kinds: dict[int, dict[str, tuple[int, ...]]] = defaultdict(dict)
        for match, version in rows:
            kind = self._kinds[version]
            kinds[match][kind] = (*kinds[match].get(kind, ()), version)
        return {match: Lineup(match, **versions) for match, versions in kinds.items()}

    def _learn(self, session: Session, versions: set[int]) -> None:
        if new := versions - self._kinds.keys():
            query = select(Version.id, Version.hosted, Bot.owner_id).join(Bot)
            for version, hosted, owner in session.execute(query.where(Version.id.in_(new))):
                self._kinds[version] = "hosted" if hosted else "remote" if owner else "house"
