"""Disqualifying, playing again and granting. Each is safe to repeat, and deletes nothing."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import OPEN_MATCHES, MatchState, TournamentState
from unoarena.errors import ConflictError, InvalidInputError, LimitError, NotFoundError
from unoarena_server.accounts import audit
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.ratings import pools
from unoarena_server.store.clock import database_now
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Entrant, Leg, Match, Player, Tournament, Version
from unoarena_server.tournaments.lifecycle import lookup
from unoarena_server.tournaments.lifecycle.control import cancel_matches, check_not_a_trial
from unoarena_server.tournaments.lifecycle.entries import choose_entries
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.queueing import queue_matches
from unoarena_server.validation.names import unknown_name

MAX_REPEATS = 5_000


def disqualify(
    session: Session, caller: Caller, tournament: Tournament, bot: str, reason: str
) -> None:
    check_not_a_trial(tournament)
    if not tournament.started_at:
        raise ConflictError(f"{tournament.name} has not started. Edit its entrants instead.")
    for entrant in _entrants(session, tournament, bot):
        if entrant.disqualified:
            continue
        entrant.disqualified = True
        unplayed = select(func.sum(Match.planned - Match.played))
        unplayed = unplayed.where(_matches_of(entrant), Match.state.in_(OPEN_MATCHES))
        tournament.planned_games -= int(session.scalar(unplayed) or 0)
        cancel_matches(session, _matches_of(entrant))
        _uncount(session, _matches_of(entrant))
        tournament.revision += 1
        detail = f"{bot}: {reason}" if reason else bot
        audit.record(session, caller, "disqualify", tournament.name, detail)


def repeat(session: Session, caller: Caller, ids: Sequence[int]) -> tuple[Tournament, list[int]]:
    """Return the matches' tournament, and the id of the match that stands for each from now."""
    matches = _find_matches(session, ids)
    tournament = session.get_one(Tournament, matches[0].tournament_id)
    if fresh := [match for match in dict.fromkeys(matches) if match.state != MatchState.VOID]:
        leg = _open_leg(session, tournament)
        for match in fresh:
            if leg is None or match.leg_id != leg.id:
                raise ConflictError(
                    f"Later pairings rest on match {match.id}. "
                    "Only the latest leg can be played again."
                )
            if not match.counted:
                raise ConflictError(f"A bot of match {match.id} is disqualified.")
        _play_again(session, tournament, fresh)
        listed = " ".join(str(match.id) for match in fresh)
        audit.record(session, caller, "repeat-match", tournament.name, listed)
    standing = select(Match.leg_id, Match.table_index, Match.pool_id, Match.id).where(
        Match.tournament_id == tournament.id,
        among(Match.table_index, {match.table_index for match in matches}),
        Match.state != MatchState.VOID,
    )
    by_slot = {tuple(slot): match for *slot, match in session.execute(standing)}
    return tournament, [by_slot[m.leg_id, m.table_index, m.pool_id] for m in matches]


def grant(session: Session, caller: Caller, tournament: Tournament, name: str) -> None:
    bot_name, number = registry.split_version(name)
    bot = registry.find(session, bot_name)
    version = registry.find_version(session, bot, number)
    registry.check_ready(bot, version)
    if spec_of(tournament).hosted_only and bot.owner_id and not version.hosted:
        raise ConflictError(f"{name} is not an upload, and {tournament.name} takes uploads only.")
    leg = _open_leg(session, tournament)
    entered = select(Entrant).filter_by(tournament_id=tournament.id, bot_id=bot.id)
    same_bot = session.scalars(entered.order_by(Entrant.id)).all()
    if any(each.version_id == version.id for each in same_bot):
        return
    if tournament.started_at:
        _check_still_playing(tournament, leg, bot, same_bot)
    else:
        _check_would_enter(session, tournament, bot, version)
    # Before the start, a grant is the only reason for an entrant's row.
    entrant = same_bot[-1] if same_bot else Entrant(tournament_id=tournament.id, bot_id=bot.id)
    entrant.version_id, entrant.absent_seconds = version.id, 0.0
    session.add(entrant)
    session.flush()
    if leg is not None:
        own = select(Match).where(_matches_of(entrant), Match.leg_id == leg.id, Match.counted)
        _play_again(session, tournament, session.scalars(own.order_by(Match.id)).all())
    tournament.revision += 1
    audit.record(session, caller, "grant", tournament.name, f"{bot.name}@{version.number}")


def _check_would_enter(
    session: Session, tournament: Tournament, bot: Bot, version: Version
) -> None:
    entries = choose_entries(session, spec_of(tournament), None, {bot.id: version})
    if not any(entry.bot.id == bot.id for entry in entries.entered):
        raise NotFoundError(
            f"{bot.name} is not among the entrants of {tournament.name}. Edit its file first."
        )


def _check_still_playing(
    tournament: Tournament, leg: Leg | None, bot: Bot, entrants: Sequence[Entrant]
) -> None:
    if not entrants:
        raise ConflictError(
            f"{tournament.name} started without {bot.name}, and a bot cannot join later."
        )
    seated = leg is None or any(entrants[-1].id in table[1:] for table in leg.tables)
    if entrants[-1].disqualified or not seated:
        raise ConflictError(f"{bot.name} is out of {tournament.name}, so no version would play.")


def _find_matches(session: Session, ids: Sequence[int]) -> list[Match]:
    if len(ids) > MAX_REPEATS:
        raise LimitError(f"At most {MAX_REPEATS:,} matches can be played again at once.")
    possible = select(Match).where(among(Match.id, [each for each in ids if each < 2**63]))
    found = {match.id: match for match in session.scalars(possible)}
    for each in ids:
        if each not in found:
            raise NotFoundError(f"There is no match {each}. See: unoarena tournament matches NAME")
    if len({match.tournament_id for match in found.values()}) != 1:
        raise InvalidInputError("Name one or more matches, all of one tournament.")
    return [found[each] for each in ids]


def _entrants(session: Session, tournament: Tournament, name: str) -> list[Entrant]:
    """Every entered version of a bot, or the one that is named."""
    wanted = registry.split_version(name)
    query = select(Entrant, Bot.name, Version.number).select_from(Entrant).join(Version).join(Bot)
    rows = session.execute(query.where(Entrant.tournament_id == tournament.id)).all()
    found = [entrant for entrant, bot, number in rows if wanted in ((bot, number), (bot, None))]
    if not found:
        names = (f"{bot}@{number}" if wanted[1] else bot for _, bot, number in rows)
        raise NotFoundError(unknown_name("entrant", name, names))
    return found


def _matches_of(entrant: Entrant) -> ColumnElement[bool]:
    own = select(Player.match_id).where(Player.entrant_id == entrant.id).correlate(None)
    return Match.id.in_(own)


def _open_leg(session: Session, tournament: Tournament) -> Leg | None:
    check_not_a_trial(tournament)
    if tournament.state == TournamentState.CANCELLED:
        raise ConflictError(f"{tournament.name} is cancelled, and plays no more games.")
    return lookup.latest_leg(session, tournament.id)


def _uncount(session: Session, which: ColumnElement[bool]) -> None:
    """Take matches out of the standings and the ratings."""
    pools.unrate(session, which)
    session.connection().execute(update(Match).where(which).values(counted=False))


def _play_again(session: Session, tournament: Tournament, matches: Sequence[Match]) -> None:
    """Void matches of one leg, and queue their tables afresh."""
    if not matches:
        return
    ids = [match.id for match in matches]
    seated: dict[int, list[int]] = defaultdict(list)
    players = select(Player).where(among(Player.match_id, ids)).order_by(Player.position)
    for player in session.scalars(players).all():
        seated[player.match_id].append(player.entrant_id)
        tournament.decisions -= player.decisions
    tournament.games -= sum(match.played for match in matches)
    tournament.walkovers -= sum(match.walkovers for match in matches)
    _uncount(session, among(Match.id, ids))
    session.connection().execute(
        update(Match).where(among(Match.id, ids)).values(state=MatchState.VOID)
    )
    # A bot that was absent gets its whole time to show up again.
    back = {each for table in seated.values() for each in table}
    session.execute(update(Entrant).where(among(Entrant.id, back)).values(absent_seconds=0.0))
    if tournament.state == TournamentState.FINISHED:
        tournament.state, tournament.finished_at = TournamentState.RUNNING, None
    tournament.progressed_at = database_now(session)
    tournament.revision += 1
    variants = lookup.pool_variants(session)
    again = [(match.table_index, seated[match.id], variants[match.pool_id]) for match in matches]
    queue_matches(session, tournament, session.get_one(Leg, matches[0].leg_id), again)
