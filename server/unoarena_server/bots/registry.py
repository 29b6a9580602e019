"""Bots and their versions: finding them, adding them, and which one is current."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import ColumnElement, exists, func, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import VersionState
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import (
    ConflictError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    PermissionDeniedError,
)
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.clock import database_now
from unoarena_server.store.ladders import wake_ladders
from unoarena_server.store.lists import among
from unoarena_server.store.models import PERSON, Account, Bot, Selection, Version
from unoarena_server.validation.names import check_name, unknown_name

MAX_VERSIONS = 10_000

# Raise a house bot's number here when its play changes, and it is rated afresh. The anchor of all
# ratings is `random`, which never changes.
HOUSE_EDITIONS = dict.fromkeys(HOUSE_BOTS, "1")

_NOT_READY = {
    VersionState.TRIAL: "is still on trial",
    VersionState.FAILED: "failed its trial",
    VersionState.REMOVED: "was removed with its author",
}
_HOLDS_A_PLACE = ~Bot.retired & exists().where(
    Version.bot_id == Bot.id, Version.state != VersionState.FAILED
)


def split_version(text: str) -> tuple[str, int | None]:
    """`ada/sly@3` as a checked name and a number."""
    name, at, number = text.strip().partition("@")
    if at and not re.fullmatch("[0-9]{1,9}", number):
        raise InvalidInputError(f"{text[:80]!r} is not a version. Write it like ada/sly@3.")
    name = "/".join(check_name(part, "bot") for part in name.split("/", 1))
    return name, int(number) if at else None


def lookup(session: Session, name: str) -> Bot | None:
    return session.scalar(select(Bot).where(Bot.name == name))


def find(session: Session, name: str, owners: Iterable[str] = ()) -> Bot:
    """A bot by its checked name. One without an owner's is first looked for among `owners`'."""
    for each in (*(f"{owner}/{name}" for owner in owners), name):
        if bot := lookup(session, each):
            return bot
    known = session.scalars(select(Bot.name).where(Bot.name != PERSON).limit(5000))
    raise NotFoundError(unknown_name("bot", name, known))


def resolve(session: Session, text: str, owners: Iterable[str] = ()) -> tuple[Bot, Version]:
    """From `ada/sly@3`, or from `ada/sly` for its current version."""
    name, number = split_version(text)
    bot = find(session, name, owners)
    return bot, find_version(session, bot, number)


def find_version(session: Session, bot: Bot, number: int | None) -> Version:
    """The current one if no number is given."""
    wanted = bot.current if number is None else number
    version = session.scalar(select(Version).filter_by(bot_id=bot.id, number=wanted))
    if version is None:
        if number is None and bot.retired:
            raise NotFoundError(f"{bot.name} is retired, and so has no current version.")
        which = "that has passed its trial" if number is None else str(number)
        raise NotFoundError(f"{bot.name} has no version {which}. See: unoarena bot show {bot.name}")
    return version


def check_ready(bot: Bot, version: Version) -> None:
    if why := _NOT_READY.get(version.state):
        raise ConflictError(f"{bot.name}@{version.number} {why}. Choose another version.")


def trial_name(bot: Bot, version: Version) -> str:
    """The name of the tournament in which an upload is tried."""
    return f"trial/{bot.name}@{version.number}"


def own_name(caller: Caller, name: str) -> str:
    """The full name of one of the caller's bots. Without an owner's, it is their team's."""
    given, slash, short = name.rpartition("/")
    owner = check_name(given, "account") if slash else next(iter(caller.owners))
    if owner not in caller.owners:
        raise PermissionDeniedError(f"You are {caller.name}, and cannot enter a bot of {given}'s.")
    return f"{owner}/{check_name(short, 'bot')}"


def own_bot(session: Session, caller: Caller, name: str) -> Bot:
    """The caller's bot of this name, made if it is new. It has a place in its owner's quota."""
    full_name = own_name(caller, name)
    owner, _, _ = full_name.partition("/")
    if session.scalar(select(Account.name).filter_by(id=caller.owners[owner])) != owner:
        raise ConflictError(f"{owner} has just been renamed or removed. Try again.")
    bot = lookup(session, full_name) or Bot(name=full_name, owner_id=caller.owners[owner])
    check_place(session, bot)
    session.add(bot)
    session.flush()
    return bot


def check_place(session: Session, bot: Bot) -> None:
    """Before a bot is given a version that may play."""
    held = session.scalars(select(Bot.id).where(Bot.owner_id == bot.owner_id, _HOLDS_A_PLACE)).all()
    if bot.id not in held and len(held) >= (
        quota := session.get_one(Account, bot.owner_id).max_bots
    ):
        raise LimitError(
            f"You have reached your quota of {quota} bot{'s' * (quota != 1)}. Reuse a name, retire "
            "a bot with `unoarena bot retire NAME`, or ask an organiser to raise it."
        )


def lookup_version(session: Session, bot: Bot, fingerprint: str, hosted: bool) -> Version | None:
    return session.scalar(
        select(Version).filter_by(bot_id=bot.id, fingerprint=fingerprint, hosted=hosted)
    )


def add_version(session: Session, bot: Bot, fingerprint: str, hosted: bool) -> Version:
    last = session.scalar(select(func.max(Version.number)).where(Version.bot_id == bot.id)) or 0
    if last >= MAX_VERSIONS:
        raise LimitError(f"{bot.name} has {MAX_VERSIONS:,} versions, the limit. Use a new name.")
    state = VersionState.TRIAL if hosted else VersionState.READY
    version = Version(
        bot_id=bot.id, number=last + 1, fingerprint=fingerprint, hosted=hosted, state=state
    )
    session.add(version)
    session.flush()
    return version


def choose(session: Session, bot: Bot, version: Version, time: datetime | None = None) -> None:
    """Make a version current: at once, or when it passes its trial."""
    time = time or database_now(session)
    backdate_selections(session, time, bot)
    session.add(Selection(version_id=version.id, time=time))
    bot.retired = False
    update_current(session, bot)


def retire(session: Session, bot: Bot) -> None:
    """Until `choose` brings it back."""
    bot.retired = True
    update_current(session, bot)


def has_selections_after(session: Session, now: datetime) -> bool:
    return session.scalar(select(Selection.id).where(Selection.time > now).limit(1)) is not None


def backdate_selections(session: Session, now: datetime, bot: Bot | None = None) -> None:
    """After the clock steps back, what was chosen before must not look as if it came later."""
    ahead = update(Selection).where(Selection.time > now).values(time=now)
    if bot:
        ahead = ahead.where(Selection.version_id.in_(select(Version.id).filter_by(bot_id=bot.id)))
    session.connection().execute(ahead)


def update_current(session: Session, bot: Bot) -> None:
    chosen = chosen_by(session, [bot.id], None, states=(VersionState.READY,)).get(bot.id)
    bot.current = chosen[0].number if chosen and not bot.retired else 0
    wake_ladders(session)


def chosen_by(
    session: Session,
    bots: Collection[int],
    deadline: datetime | None,
    *conditions: ColumnElement[bool],
    states: Collection[VersionState],
) -> dict[int, tuple[Version, datetime]]:
    """For each bot, the version in one of `states` that was chosen last by a deadline, and when."""
    latest = func.max(Selection.time)
    query = select(Version, latest).join(Selection).group_by(Version.id)
    query = query.order_by(latest, func.max(Selection.id))
    query = query.where(among(Version.bot_id, bots), among(Version.state, states), *conditions)
    if deadline:
        query = query.where(Selection.time <= deadline)
    return {version.bot_id: (version, time) for version, time in session.execute(query)}


def register_house_bots(session: Session) -> None:
    for name in HOUSE_BOTS:
        bot = lookup(session, name) or Bot(name=name)
        session.add(bot)
        session.flush()
        if not lookup_version(session, bot, HOUSE_EDITIONS[name], hosted=False):
            choose(session, bot, add_version(session, bot, HOUSE_EDITIONS[name], hosted=False))
