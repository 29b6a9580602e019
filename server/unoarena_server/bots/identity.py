"""Which version a new play stream plays as."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena._core.text import printable
from unoarena.errors import (
    InvalidInputError,
    PermissionDeniedError,
)
from unoarena.v1 import play_pb2
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import person
from unoarena_server.bots.registry import add_version, choose, find, lookup_version, own_bot
from unoarena_server.store.database import Database
from unoarena_server.store.models import PERSON, Bot, Selection, Version

MAX_FINGERPRINT = 128


@dataclass(frozen=True)
class Identified:
    id: int
    bot: str
    number: int
    sitting: int = 0
    """For a person, the id of their match, which the site gives as the fingerprint."""


def identify(database: Database, caller: Caller, hello: play_pb2.Hello) -> Identified:
    """The version that a stream plays as."""
    if caller.version is None and not 0 < len(hello.fingerprint) <= MAX_FINGERPRINT:
        raise InvalidInputError(
            f"A hello needs a fingerprint, or --version, of 1 to {MAX_FINGERPRINT} characters."
        )
    fingerprint = printable(hello.fingerprint)
    if caller.account is None:
        with database.read() as session:
            if caller.version:
                version = session.get_one(Version, caller.version)
                return Identified(
                    version.id, session.get_one(Bot, version.bot_id).name, version.number
                )
            if hello.bot == PERSON and fingerprint.isdecimal() and (who := person.find(session)):
                return Identified(who.id, PERSON, who.number, int(fingerprint))
            bot = find(session, hello.bot)
            house = None if bot.owner_id else lookup_version(session, bot, fingerprint, False)
            if house is None:
                raise PermissionDeniedError(f"{bot.name} is not a house bot of this release.")
            return Identified(house.id, bot.name, house.number)
    with database.write() as session:
        bot = own_bot(session, caller, hello.bot)
        known = lookup_version(session, bot, fingerprint, hosted=False)
        version = known or add_version(session, bot, fingerprint, hosted=False)
        in_use = not bot.retired and _chosen_last(session, bot) == version.id
        if not known or not (hello.reconnecting or in_use):
            choose(session, bot, version)
        return Identified(version.id, bot.name, version.number)


def _chosen_last(session: Session, bot: Bot) -> int | None:
    """Of all its owner's bots, since that one is their entry where an author has only one."""
    own = select(Version.id).join(Selection).join(Bot).where(Bot.owner_id == bot.owner_id)
    return session.scalar(own.order_by(Selection.id.desc()).limit(1))
