"""An author's challenge: one unrated match, as a tournament that no list shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena import Scoring
from unoarena._core.states import UNFINISHED, TournamentState
from unoarena._core.text import some, unknown
from unoarena.errors import ConflictError, InvalidInputError, LimitError, PermissionDeniedError
from unoarena_server.accounts.teams import Directory
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.bots.descriptions import Online
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import Account, Bot, Tournament, TournamentKind, Version
from unoarena_server.store.variants import find_variant, store_variant
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.spec import Stage, TournamentSpec

MAX_GAMES = 10_000
MAX_AT_ONCE = 3
MAX_RIVALS = 9
MAX_TARGET = 2000

_SHOW_UP_SECONDS = 30.0
# About what a round scores: a game to 500 points costs the arena as much as ten rounds.
_POINTS_A_ROUND = 50


@dataclass(frozen=True)
class Terms:
    bot: str
    rivals: Sequence[str]
    games: int
    variant: str
    scoring: str
    target: int


def create(session: Session, caller: Caller, terms: Terms, request_id: str) -> Tournament:
    own = select(Tournament).filter_by(kind=TournamentKind.CHALLENGE)
    if request_id and (earlier := session.scalar(own.filter_by(request_id=request_id))):
        return earlier
    bot, version = registry.resolve(session, terms.bot, caller.owners)
    if bot.owner_id not in caller.owners.values():
        raise PermissionDeniedError(f"{bot.name} is not your bot. Name one of your own first.")
    registry.check_ready(bot, version)
    names = [f"{bot.name}@{version.number}"]
    if not version.hosted and version not in Online(session):
        raise ConflictError(f"{names[0]} is not connected. Connect it first, or submit it.")
    _check_terms(terms)
    rivals = (find_rival(session, caller.owners, each) for each in terms.rivals)
    names += [f"{rival.name}@{its.number}" for rival, its in rivals]
    if len(set(names)) < len(names):
        raise InvalidInputError(
            "A version can have only one seat. Name another bot, or an earlier version as NAME@2."
        )
    variant = find_variant(session, terms.variant)
    variant.check_seats(len(names))
    store_variant(session, variant)
    payer = session.get_one(Account, next(iter(caller.owners.values())))
    _check_quota(session, payer, terms)

    number = (session.scalar(select(func.max(Tournament.id))) or 0) + 1
    spec = TournamentSpec(
        f"challenge/c{number}",
        (variant.key,),
        (Stage("challenge", "round-robin", terms.games, seeding="listed"),),
        terms.games,
        bots=tuple(names),
        seats=len(names),
        scoring=terms.scoring,
        target=terms.target,
        show_up_time=_SHOW_UP_SECONDS,
        rated=False,
    )
    challenge = Tournament(
        name=spec.name,
        kind=TournamentKind.CHALLENGE,
        state=TournamentState.SCHEDULED,
        spec=spec.to_json(),
        due_at=database_now(session),
        planned_games=terms.games,
        request_id=request_id,
        challenger_id=payer.id,
    )
    session.add(challenge)
    session.flush()
    return challenge


def _check_terms(terms: Terms) -> None:
    if not 1 <= len(terms.rivals) <= MAX_RIVALS:
        raise InvalidInputError(f"Name from 1 to {MAX_RIVALS} rivals, such as bo/sly or greedy.")
    if not 1 <= terms.games <= MAX_GAMES:
        raise LimitError(f"A challenge has from 1 to {MAX_GAMES:,} games.")
    if terms.scoring not in list(Scoring):
        raise InvalidInputError(unknown("scoring", terms.scoring, Scoring))
    if terms.target > MAX_TARGET:
        raise LimitError(f"The target is {MAX_TARGET:,} at most.")


def find_rival(session: Session, owners: Mapping[str, int], name: str) -> tuple[Bot, Version]:
    # A house bot's name means the house bot, even if the caller has one of that name.
    plain = registry.lookup(session, registry.split_version(name)[0])
    bot, version = registry.resolve(session, name, () if plain else owners)
    registry.check_ready(bot, version)
    if bot.owner_id and bot.owner_id not in owners.values():
        if bot.retired or not Directory(session).is_active(bot.owner_id):
            raise ConflictError(f"{bot.name} no longer plays. See: unoarena bot list")
        if not version.hosted:
            raise ConflictError(
                f"{bot.name}@{version.number} runs on its author's machine. Only uploads and house "
                "bots can be challenged. See: unoarena bot list"
            )
    return bot, version


def _cost(games: int, scoring: str, target: int) -> int:
    return games * (1 if scoring == "round" else max(1, target // _POINTS_A_ROUND))


def _check_quota(session: Session, payer: Account, terms: Terms) -> None:
    own = select(Tournament).filter_by(kind=TournamentKind.CHALLENGE, challenger_id=payer.id)
    under_way = [each.name for each in session.scalars(own.where(Tournament.state.in_(UNFINISHED)))]
    if len(under_way) >= MAX_AT_ONCE:
        raise LimitError(
            f"You have {MAX_AT_ONCE} challenges under way, the limit: {some(under_way)}. "
            "Wait for one to end, or run: unoarena tournament cancel NAME"
        )
    lately = own.where(Tournament.created_at > database_now(session) - timedelta(days=1))
    left = payer.max_challenge_games
    for each in session.scalars(lately):
        spec = spec_of(each)
        left -= _cost(
            spec.games if each.state in UNFINISHED else each.games, spec.scoring, spec.target
        )
    if (cost := _cost(terms.games, terms.scoring, terms.target)) > left:
        raise LimitError(
            f"That counts as {cost:,} games, and {max(0, left):,} are left of your quota of "
            f"{payer.max_challenge_games:,} in 24 hours. Ask for fewer, wait, or ask an organiser "
            "to raise it."
        )
