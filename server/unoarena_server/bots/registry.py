"""Bots and their versions: finding them, adding them, and which one is current."""

import re
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import func, select, update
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
from unoarena_server.store.lists import among
from unoarena_server.store.models import Account, Bot, Selection, Version
from unoarena_server.validation.names import check_name, unknown_name

MAX_VERSIONS = 10_000

# Raise a house bot's number here when its play changes, and it is rated afresh. The anchor of all
# ratings is `random`, which never changes.
HOUSE_EDITIONS = dict.fromkeys(HOUSE_BOTS, "1")


def split_version(text: str) -> tuple[str, int | None]:
    """`ada/sly@3` as a checked name and a number."""
    name, at, number = text.strip().partition("@")
    if at and not re.fullmatch("[0-9]{1,9}", number):
        raise InvalidInputError(f"{text[:80]!r} is not a version. Write it like ada/sly@3.")
    name = "/".join(check_name(part, "bot") for part in name.split("/", 1))
    return name, int(number) if at else None


def lookup(session: Session, name: str) -> Bot | None:
    return session.scalar(select(Bot).where(Bot.name == name))


def find(session: Session, name: str, owner: str = "") -> Bot:
    """A bot by its checked name. One without an owner's is first looked for among `owner`'s."""
    bot = (lookup(session, f"{owner}/{name}") if owner else None) or lookup(session, name)
    if bot is None:
        known = session.scalars(select(Bot.name).limit(5000))
        raise NotFoundError(unknown_name("bot", name, known))
    return bot


def find_version(session: Session, bot: Bot, number: int | None) -> Version:
    """The current one if no number is given."""
    wanted = bot.current if number is None else number
    version = session.scalar(select(Version).filter_by(bot_id=bot.id, number=wanted))
    if version is None:
        which = "that has passed its trial" if number is None else str(number)
        raise NotFoundError(f"{bot.name} has no version {which}. See: unoarena bot show {bot.name}")
    return version


def check_ready(bot: Bot, version: Version) -> None:
    if version.state != VersionState.READY:
        why = "is still on trial" if version.state == VersionState.TRIAL else "failed its trial"
        raise ConflictError(f"{bot.name}@{version.number} {why}. Choose another version.")


def trial_name(bot: Bot, version: Version) -> str:
    """The name of the tournament in which an upload is tried."""
    return f"trial/{bot.name}@{version.number}"


def own_name(caller: Caller, name: str) -> str:
    """The full name of one of the caller's bots."""
    owner, slash, short = name.rpartition("/")
    if slash and check_name(owner, "account") != caller.name:
        raise PermissionDeniedError(f"You are {caller.name}, and cannot enter a bot of {owner}'s.")
    return f"{caller.name}/{check_name(short, 'bot')}"


def own_bot(session: Session, caller: Caller, name: str) -> Bot:
    """The caller's bot of this name, made if it is new."""
    full_name = own_name(caller, name)
    bot = lookup(session, full_name)
    if bot is None:
        quota = session.get_one(Account, caller.account).max_bots
        owned = select(func.count()).where(Bot.owner_id == caller.account)
        if (session.scalar(owned) or 0) >= quota:
            raise LimitError(
                f"You have reached your quota of {quota} bots. Use the name of one of them, "
                "or ask an organiser to raise it."
            )
        bot = Bot(name=full_name, owner_id=caller.account)
        session.add(bot)
        session.flush()
    return bot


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
    bot.current = chosen[0].number if chosen else 0


def chosen_by(
    session: Session,
    bots: Collection[int],
    deadline: datetime | None,
    *,
    states: Collection[VersionState],
    hosted_only: bool = False,
) -> dict[int, tuple[Version, datetime]]:
    """For each bot, the version in one of `states` that was chosen last by a deadline, and when."""
    latest = func.max(Selection.time)
    query = select(Version, latest).join(Selection).group_by(Version.id)
    query = query.order_by(latest, func.max(Selection.id))
    query = query.where(among(Version.bot_id, bots), among(Version.state, states))
    if deadline:
        query = query.where(Selection.time <= deadline)
    if hosted_only:
        query = query.where(Version.hosted)
    return {version.bot_id: (version, time) for version, time in session.execute(query)}


def register_house_bots(session: Session) -> None:
    for name in HOUSE_BOTS:
        bot = lookup(session, name) or Bot(name=name)
        session.add(bot)
        session.flush()
        if not lookup_version(session, bot, HOUSE_EDITIONS[name], hosted=False):
            choose(session, bot, add_version(session, bot, HOUSE_EDITIONS[name], hosted=False))
