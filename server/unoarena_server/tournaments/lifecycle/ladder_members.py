"""Who is on a ladder, who of them can play now, and how much of their day's budget is left."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from unoarena._core.states import OPEN_MATCHES, LadderState
from unoarena_server.bots.descriptions import Online
from unoarena_server.store.clock import database_time
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Entrant, Match, Player, Tournament
from unoarena_server.tournaments.lifecycle.control import cancel_matches, matches_of
from unoarena_server.tournaments.lifecycle.entries import entries_of
from unoarena_server.tournaments.lifecycle.ladder_results import Member
from unoarena_server.tournaments.lifecycle.waits import SLOW_SECONDS

SIT_OUT = timedelta(minutes=5)
"""How long an upload is left unpaired after it has failed to run."""

_LATEST_MATCHES = 5000


def wanted(session: Session, ladder: Tournament) -> dict[int, tuple[int, bool]]:
    """By version: its bot, and whether it is a yardstick. A disqualified bot stays as it was."""
    out = select(Entrant).filter_by(tournament_id=ladder.id, disqualified=True)
    barred = {each.bot_id: each for each in session.scalars(out.order_by(Entrant.id))}
    entered = (each for each in entries_of(session, ladder).entered if each.bot.id not in barred)
    found = {each.version.id: (each.bot.id, each.yardstick) for each in entered}
    return found | {each.version_id: (each.bot_id, each.yardstick) for each in barred.values()}


def are_current(session: Session, ladder: Tournament, members: dict[int, Member]) -> bool:
    now = {each.version.id: (each.bot.id, each.entrant.yardstick) for each in members.values()}
    return now == wanted(session, ladder)


def bring_up_to_date(session: Session, ladder: Tournament) -> None:
    """A version that comes back finds its games again."""
    entered = wanted(session, ladder)
    rows = {
        e.version_id: e for e in session.scalars(select(Entrant).filter_by(tournament_id=ladder.id))
    }
    gone = [e for v, e in rows.items() if v not in entered and e.ladder_state != LadderState.LEFT]
    for entrant in gone:
        entrant.ladder_state = LadderState.LEFT
    cancel_matches(session, matches_of(each.id for each in gone))
    for version, (bot, yardstick) in entered.items():
        row = rows.get(version) or Entrant(tournament_id=ladder.id, bot_id=bot, version_id=version)
        if yardstick or row.ladder_state in (None, LadderState.LEFT):
            row.ladder_state = None if yardstick else LadderState.PLACING
        row.yardstick = yardstick
        session.add(row)
    ladder.played_out_at = None
    ladder.revision += 1


def able(session: Session, ladder: int, members: dict[int, Member]) -> set[int]:
    latest = select(Match.id).filter_by(tournament_id=ladder).order_by(Match.id.desc())
    failed = select(Player.entrant_id).join(Match).where(Player.absent)
    failed = failed.where(
        Match.id.in_(latest.limit(_LATEST_MATCHES).correlate(None)),
        Match.queued_at.between(database_time(-SIT_OUT), database_time(SIT_OUT)),
    )
    online, sitting_out = Online(session), set(session.scalars(failed))
    return {
        key
        for key, each in members.items()
        if each.version in online
        and not each.entrant.disqualified
        and not (each.version.hosted and key in sitting_out)
    }


def slow(members: dict[int, Member], can_play: Collection[int], seats: int) -> set[int]:
    """Those whom quick versions do not wait for. There are none if most tables would have one."""
    versions = {key: members[key].version for key in can_play}
    found = {key for key, each in versions.items() if each.seconds > SLOW_SECONDS * each.decisions}
    return found if 2 * len(found) * (seats - 1) < len(can_play) else set()


def unplayable(session: Session, ladder: int, can_play: Collection[int]) -> list[int]:
    """Open matches that would wait for somebody, and then have `random` play in its place."""
    waiting = select(Match.id).join(Player).distinct()
    waiting = waiting.where(Match.state.in_(OPEN_MATCHES), Match.tournament_id == ladder)
    return list(session.scalars(waiting.where(~among(Player.entrant_id + 0, can_play))))


def spent(session: Session, ladder: int, owners: Collection[int]) -> dict[int, int]:
    """By owner: the games of the last 24 hours that were played, or will be, for their versions."""
    games = case((Match.state.in_(OPEN_MATCHES), Match.planned), else_=Match.played)
    query = select(Bot.owner_id, func.sum(games)).select_from(Entrant).join(Bot).join(Player)
    query = query.join(Match, Match.id == Player.match_id).where(
        Entrant.tournament_id == ladder,
        among(Bot.owner_id, owners),
        Player.position == 0,
        Match.queued_at > database_time(timedelta(days=-1)),
    )
    found = session.execute(query.group_by(Bot.owner_id))
    return defaultdict(int, {owner: int(count) for owner, count in found if owner})
