"""Disqualifying, playing again and granting. Each is safe to repeat, and deletes nothing."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from unoarena._core.elo import ANCHOR, ANCHOR_ELO
from unoarena._core.states import OPEN_MATCHES, MatchState, TournamentState
from unoarena.errors import ConflictError, InvalidInputError, LimitError, NotFoundError
from unoarena_server.accounts import audit
from unoarena_server.accounts.teams import Directory
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.bots.descriptions import Online
from unoarena_server.ratings import pools
from unoarena_server.store.clock import database_now
from unoarena_server.store.ladders import wake_ladders
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Entrant, Leg, Match, Player, Tournament, Version
from unoarena_server.tournaments.lifecycle import lookup
from unoarena_server.tournaments.lifecycle.control import (
    cancel_matches,
    check_steerable,
    matches_of,
)
from unoarena_server.tournaments.lifecycle.entries import choose_entries, objection
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.queueing import Fixture, play_on, queue_matches, seated
from unoarena_server.validation.names import unknown_name

MAX_REPEATS = 5_000


def disqualify(
    session: Session, caller: Caller, tournament: Tournament, bot: str, reason: str
) -> None:
    check_steerable(tournament)
    if not tournament.started_at:
        raise ConflictError(f"{tournament.name} has not started. Edit its entrants instead.")
    entrants = [each for each in _entrants(session, tournament, bot) if not each.disqualified]
    if spec_of(tournament).is_ladder and registry.split_version(bot)[0] == ANCHOR:
        raise ConflictError(f"{ANCHOR} fixes Elo at {ANCHOR_ELO:.0f}, so it stays on every ladder.")
    if not entrants:
        return
    for entrant in entrants:
        entrant.disqualified = True
    theirs = matches_of(each.id for each in entrants)
    again = _to_play_without(session, tournament, theirs)
    unplayed = select(func.sum(Match.planned - Match.played))
    unplayed = unplayed.where(theirs, Match.state.in_(OPEN_MATCHES))
    tournament.planned_games -= int(session.scalar(unplayed) or 0)
    cancel_matches(session, theirs)
    _uncount(session, theirs)
    if games := play_on(session, tournament, again):
        tournament.planned_games += games
        reopen(session, tournament)
    tournament.revision += 1
    wake_ladders(session)
    detail = f"{bot}: {reason}" if reason else bot
    audit.record(session, caller, "disqualify", tournament.name, detail)


def _to_play_without(
    session: Session, tournament: Tournament, theirs: ColumnElement[bool]
) -> dict[int, int]:
    """Which of a disqualified bot's matches the others play afresh, with their games.

    A finished one is left if one of them is offline, which would now cost that bot walkovers.
    """
    leg = lookup.latest_leg(session, tournament.id)
    if (
        leg is None
        or tournament.state == TournamentState.CANCELLED
        or spec_of(tournament).is_ladder
    ):
        return {}
    last = select(Match).where(theirs, Match.leg_id == leg.id, Match.continued_in.is_(None))
    matches = session.scalars(last.where(Match.state != MatchState.VOID)).all()
    online = Online(session)
    entered = select(Entrant, Version).join(Version).where(Entrant.tournament_id == tournament.id)
    able = {e.id for e, version in session.execute(entered) if e.disqualified or version in online}
    left = seated(session, [match.id for match in matches], absent_too=False)
    return {
        match.id: match.planned
        for match in matches
        if match.state in OPEN_MATCHES or able.issuperset(left[match.id])
    }


def repeat(session: Session, caller: Caller, ids: Sequence[int]) -> tuple[Tournament, list[int]]:
    """Return the matches' tournament, and the id of the match that stands for each from now."""
    matches = _find_matches(session, ids)
    tournament = session.get_one(Tournament, matches[0].tournament_id)
    if fresh := [match for match in dict.fromkeys(matches) if match.state != MatchState.VOID]:
        leg = open_leg(session, tournament)
        for match in fresh:
            if leg is None or match.leg_id != leg.id:
                raise ConflictError(
                    f"Later pairings rest on match {match.id}. "
                    "Only the latest leg can be played again."
                )
        if unplayable := _play_again(session, tournament, fresh):
            raise ConflictError(f"A bot of match {unplayable[0]} is disqualified or removed.")
        listed = " ".join(str(match.id) for match in fresh)
        audit.record(session, caller, "repeat-match", tournament.name, listed)
    return tournament, [chain[0].id for chain in _chains(session, matches)]


def find_to_enter(session: Session, tournament: Tournament, name: str) -> tuple[Bot, Version]:
    """A version that an organiser wants to play, whatever the deadline."""
    spec = spec_of(tournament)
    if spec.is_ladder:
        raise ConflictError(
            f"{tournament.name} is a ladder, and takes in each new version by itself. Edit its "
            "entrants, or run: unoarena tournament extend"
        )
    bot, version = registry.resolve(session, name)
    registry.check_ready(bot, version)
    if why := objection(spec, bot, version):
        raise ConflictError(f"{bot.name}@{version.number} {why}.")
    return bot, version


def grant(session: Session, caller: Caller, tournament: Tournament, name: str) -> None:
    bot, version = find_to_enter(session, tournament, name)
    leg = open_leg(session, tournament)
    entered = select(Entrant).filter_by(tournament_id=tournament.id, bot_id=bot.id)
    same_bot = session.scalars(entered.order_by(Entrant.id)).all()
    if any(each.version_id == version.id for each in same_bot):
        return
    if tournament.started_at:
        _check_still_playing(tournament, leg, bot, same_bot)
    else:
        _check_would_enter(session, tournament, bot, version)
        if spec_of(tournament).one_per_author and bot.owner_id:
            withdraw_grants(session, tournament, bot.owner_id, Bot.id != bot.id)
    # Before the start, a grant is the only reason for an entrant's row.
    entrant = same_bot[-1] if same_bot else Entrant(tournament_id=tournament.id, bot_id=bot.id)
    entrant.version_id, entrant.absent_seconds = version.id, 0.0
    session.add(entrant)
    session.flush()
    if leg is not None:
        own = select(Match).where(matches_of([entrant.id]), Match.leg_id == leg.id)
        own = own.where(Match.state != MatchState.VOID)
        _play_again(session, tournament, session.scalars(own.order_by(Match.id)).all())
    tournament.revision += 1
    audit.record(session, caller, "grant", tournament.name, f"{bot.name}@{version.number}")


def withdraw_grants(
    session: Session, tournament: Tournament, owner: int, *which: ColumnElement[bool]
) -> None:
    """Those of one author, before the start. A team and its members are one author."""
    author = Directory(session).team_or_self
    granted = (
        select(Entrant, Bot.owner_id).join(Bot).join(Version, Version.id == Entrant.version_id)
    )
    for entrant, other in session.execute(
        granted.where(Entrant.tournament_id == tournament.id, *which)
    ):
        if other and author(other) == author(owner):
            session.delete(entrant)


def _check_would_enter(
    session: Session, tournament: Tournament, bot: Bot, version: Version
) -> None:
    entries = choose_entries(session, spec_of(tournament), None, granted={bot.id: version})
    if not any(entry.bot.id == bot.id for entry in entries.entered):
        raise NotFoundError(
            f"{bot.name} is not among the entrants of {tournament.name}. Edit its file first."
        )


def _check_still_playing(
    tournament: Tournament, leg: Leg | None, bot: Bot, entrants: Sequence[Entrant]
) -> None:
    if not entrants:
        raise ConflictError(
            f"{tournament.name} started without {bot.name}. To let it join, run: "
            f"unoarena tournament admit {tournament.name} {bot.name}"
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


def open_leg(session: Session, tournament: Tournament) -> Leg | None:
    check_steerable(tournament)
    if tournament.state == TournamentState.CANCELLED:
        raise ConflictError(f"{tournament.name} is cancelled, and plays no more games.")
    if tournament.state == TournamentState.FINISHED and spec_of(tournament).is_ladder:
        raise ConflictError(f"{tournament.name} has ended, and plays no more games.")
    return lookup.latest_leg(session, tournament.id)


def _uncount(session: Session, which: ColumnElement[bool]) -> None:
    """Take matches out of the standings and the ratings."""
    pools.unrate(session, which)
    session.connection().execute(update(Match).where(which).values(counted=False))


def _chains(session: Session, matches: Sequence[Match]) -> list[list[Match]]:
    """For each, the match that stands for its table and variant, and those that it went on in."""
    variants = lookup.pool_variants(session)
    standing = select(Match).where(
        Match.tournament_id == matches[0].tournament_id,
        among(Match.table_index, {match.table_index for match in matches}),
        Match.state != MatchState.VOID,
    )
    found = defaultdict(list)
    for each in session.scalars(standing.order_by(Match.id)):
        found[each.leg_id, each.table_index, variants[each.pool_id]].append(each)
    return [found[each.leg_id, each.table_index, variants[each.pool_id]] for each in matches]


def _play_again(session: Session, tournament: Tournament, matches: Sequence[Match]) -> list[int]:
    """Void matches of one leg, and queue their tables afresh.

    Returns those that it left alone, since disqualifications leave nobody to play against.
    """
    if not matches:
        return []
    chains = {chain[0]: chain for chain in _chains(session, matches)}
    tables = seated(session, [first.id for first in chains], absent_too=True)
    variants = lookup.pool_variants(session)
    fixtures = [
        Fixture(m.table_index, tables[m.id], variants[m.pool_id], m.planned) for m in chains
    ]
    keys = dict(
        zip(chains, queue_matches(session, tournament, matches[0].leg_id, fixtures), strict=True)
    )
    void = [match for first, chain in chains.items() if keys[first] for match in chain]
    if void:
        tournament.planned_games += sum(first.planned for first in chains if keys[first])
        _void(session, tournament, void)
        # A bot that was absent gets its whole time to show up again.
        back = {each for table in tables.values() for each in table}
        session.execute(update(Entrant).where(among(Entrant.id, back)).values(absent_seconds=0.0))
        reopen(session, tournament)
        tournament.revision += 1
    return [first.id for first in chains if not keys[first]]


def _void(session: Session, tournament: Tournament, matches: Sequence[Match]) -> None:
    ids = [match.id for match in matches]
    decisions = select(func.sum(Player.decisions)).where(among(Player.match_id, ids))
    tournament.decisions -= int(session.scalar(decisions) or 0)
    for match in matches:
        walkovers = 0 if match.continued_in else match.walkovers
        tournament.games -= match.played
        tournament.walkovers -= walkovers
        is_open = match.state in OPEN_MATCHES
        tournament.planned_games -= match.planned if is_open else match.played + walkovers
    _uncount(session, among(Match.id, ids))
    session.execute(update(Match).where(among(Match.id, ids)).values(state=MatchState.VOID))


def reopen(session: Session, tournament: Tournament) -> None:
    if tournament.state == TournamentState.FINISHED:
        tournament.state, tournament.finished_at = TournamentState.RUNNING, None
    tournament.progressed_at = database_now(session)
    wake_ladders(session)
