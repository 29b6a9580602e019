"""What an organiser does to a tournament. Each action is safe to repeat, and deletes nothing."""

from collections import defaultdict

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from unoarena.errors import ConflictError, NotFoundError
from unoarena.rules._spelling import unknown
from unoarena_server.store import audit, bots, pools
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Bot, Entrant, Leg, Match, Player, Tournament
from unoarena_server.store.tokens import Caller
from unoarena_server.tournaments import lookup
from unoarena_server.tournaments.entries import choose_entries
from unoarena_server.tournaments.lookup import OPEN_MATCHES, UNFINISHED, spec_of
from unoarena_server.tournaments.queueing import queue_matches
from unoarena_server.tournaments.timetable import next_run


def pause(session: Session, caller: Caller, tournament: Tournament) -> None:
    if _move(tournament, "paused"):
        audit.record(session, caller, "pause", tournament.name)


def resume(session: Session, caller: Caller, tournament: Tournament) -> None:
    if _move(tournament, "running" if tournament.started_at else "scheduled"):
        spec = spec_of(tournament)
        if tournament.kind == "series" and spec.schedule:
            tournament.due_at = next_run(spec.schedule, spec.timezone, utc_now())
        tournament.progressed_at = utc_now()
        audit.record(session, caller, "resume", tournament.name)


def cancel(session: Session, caller: Caller, tournament: Tournament) -> None:
    if tournament.kind == "trial":
        raise ConflictError("A trial cannot be cancelled. It ends by itself.")
    if tournament.state != "cancelled":
        call_off(session, tournament)
        audit.record(session, caller, "cancel", tournament.name)


def call_off(session: Session, tournament: Tournament, note: str = "") -> None:
    _move(tournament, "cancelled")
    tournament.finished_at = utc_now()
    tournament.note = note or tournament.note
    _cancel_matches(session, Match.tournament_id == tournament.id)


def _move(tournament: Tournament, state: str) -> bool:
    if tournament.state not in UNFINISHED:
        raise ConflictError(f"{tournament.name} is already {tournament.state}.")
    if tournament.state == state:
        return False
    tournament.state = state
    tournament.revision += 1
    return True


def _cancel_matches(session: Session, which: ColumnElement[bool]) -> None:
    # A worker's next commit fails, since it requires a running match.
    still_open = update(Match).where(which, Match.state.in_(OPEN_MATCHES))
    session.connection().execute(still_open.values(state="cancelled"))


def _uncount(session: Session, which: ColumnElement[bool]) -> None:
    """Take matches out of the standings and the ratings."""
    rated = select(Match.id, Match.pool_id, Player.version_id, Player.wins).join(Player)
    tables: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for match, pool, version, wins in session.execute(rated.where(which, Match.rated)):
        tables[match, pool][version] = -wins
    pools.add_wins(session, ((p, list(w), list(w.values())) for (_, p), w in tables.items()))
    session.connection().execute(update(Match).where(which).values(counted=False, rated=False))


def _entrants(session: Session, tournament: Tournament, name: str) -> list[Entrant]:
    wanted, number = bots.split_version(name)
    query = select(Entrant, Bot).join(Bot).where(Entrant.tournament_id == tournament.id)
    rows = list(session.execute(query))
    only = [
        bots.find_version(session, b, number).id for _, b in rows if number and b.name == wanted
    ]
    found = [e for e, bot in rows if bot.name == wanted and (not only or e.version_id in only)]
    if not found:
        raise NotFoundError(
            unknown(f"entrant of {tournament.name}", name, (b.name for _, b in rows))
        )
    return found


def _matches_of(entrant: Entrant) -> ColumnElement[bool]:
    own = select(Player.match_id).where(Player.entrant_id == entrant.id).correlate(None)
    return Match.id.in_(own)


def disqualify(
    session: Session, caller: Caller, tournament: Tournament, bot: str, reason: str
) -> None:
    if not tournament.started_at:
        raise ConflictError(f"{tournament.name} has not started. Edit its entrants instead.")
    for entrant in _entrants(session, tournament, bot):
        if entrant.disqualified:
            continue
        entrant.disqualified = True
        unplayed = select(func.sum(Match.planned - Match.played))
        open_ones = unplayed.where(_matches_of(entrant), Match.state.in_(OPEN_MATCHES))
        tournament.planned_games -= int(session.scalar(open_ones) or 0)
        _cancel_matches(session, _matches_of(entrant))
        _uncount(session, _matches_of(entrant))
        tournament.revision += 1
        audit.record(session, caller, "disqualify", tournament.name, f"{bot} {reason}".strip())


def repeat_match(session: Session, caller: Caller, match_id: int) -> Match:
    match = session.get(Match, match_id) if match_id < 2**63 else None
    if match is None:
        raise NotFoundError(f"There is no match {match_id}. See: unoarena tournament matches NAME")
    if match.state == "void":
        same = select(Match).filter_by(tournament_id=match.tournament_id, leg_id=match.leg_id)
        same = same.filter_by(table_index=match.table_index, pool_id=match.pool_id)
        return session.scalars(same.order_by(Match.id.desc()).limit(1)).one()
    tournament = session.get_one(Tournament, match.tournament_id)
    leg = _open_leg(session, tournament)
    if leg is None or leg.id != match.leg_id:
        raise ConflictError(
            f"Later pairings rest on match {match.id}. Only the latest leg can be played again."
        )
    if not match.counted:
        raise ConflictError(f"A bot of match {match.id} is disqualified.")
    audit.record(session, caller, "repeat-match", tournament.name, f"match {match.id}")
    return session.get_one(Match, _play_again(session, tournament, leg, [match]))


def grant(session: Session, caller: Caller, tournament: Tournament, name: str) -> None:
    bot_name, number = bots.split_version(name)
    bot = bots.find(session, bot_name)
    version = bots.find_version(session, bot, number)
    bots.check_ready(bot, version)
    spec = spec_of(tournament)
    if spec.hosted_only and not version.hosted:
        raise ConflictError(f"{name} is not an upload, and {tournament.name} takes uploads only.")
    leg = _open_leg(session, tournament)
    if tournament.started_at:
        same_bot = _entrants(session, tournament, bot.name)
    else:
        would_enter = choose_entries(session, spec, None, {bot.id: version}).entered
        if not any(entry.bot.id == bot.id for entry in would_enter):
            raise NotFoundError(f"{bot.name} is not among the entrants of {tournament.name}.")
        fields = {"tournament_id": tournament.id, "bot_id": bot.id}
        same_bot = list(session.scalars(select(Entrant).filter_by(**fields))) or [Entrant(**fields)]
    if any(each.version_id == version.id for each in same_bot):
        return
    entrant = same_bot[-1]
    entrant.version_id, entrant.absent_seconds = version.id, 0.0
    session.add(entrant)
    session.flush()
    if leg is not None:
        its_own = select(Match).where(_matches_of(entrant), Match.leg_id == leg.id, Match.counted)
        _play_again(session, tournament, leg, list(session.scalars(its_own)))
    tournament.revision += 1
    audit.record(session, caller, "grant", tournament.name, f"{bot.name}@{version.number}")


def _open_leg(session: Session, tournament: Tournament) -> Leg | None:
    if tournament.state == "cancelled" or tournament.kind != "tournament":
        raise ConflictError(f"{tournament.name} cannot be changed: it is cancelled, or a trial.")
    return lookup.latest_leg(session, tournament.id)


def _play_again(session: Session, tournament: Tournament, leg: Leg, matches: list[Match]) -> int:
    variants = lookup.pool_variants(session)
    again = []
    for match in matches:
        players = list(
            session.scalars(select(Player).filter_by(match_id=match.id).order_by("position"))
        )
        again.append((match.table_index, [p.entrant_id for p in players], variants[match.pool_id]))
        _uncount(session, Match.id == match.id)
        match.state = "void"
        tournament.games -= match.played
        tournament.walkovers -= match.walkovers
        tournament.decisions -= sum(player.decisions for player in players)
    # A bot that was absent gets its whole time to show up again.
    back = {each for _, ids, _ in again for each in ids}
    session.execute(update(Entrant).where(Entrant.id.in_(back)).values(absent_seconds=0.0))
    if again and tournament.state == "finished":
        tournament.state, tournament.finished_at = "running", None
    tournament.progressed_at = utc_now()
    tournament.revision += 1
    return queue_matches(session, tournament, leg, again)
