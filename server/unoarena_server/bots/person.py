"""The one version that stands for whichever person plays, so that no log or result names them."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena_server.bots import registry
from unoarena_server.store.models import PERSON, Bot, Version


def find(session: Session) -> Version | None:
    return session.scalar(select(Version).join(Bot).where(Bot.name == PERSON))


def find_or_add(session: Session) -> Version:
    """Its bot has no current version, so nothing enters it or rates it."""
    if version := find(session):
        return version
    bot = Bot(name=PERSON)
    session.add(bot)
    session.flush()
    return registry.add_version(session, bot, "", hosted=False)
