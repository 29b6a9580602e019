"""Which versions a tournament file enters, at a given moment."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena._core.states import VersionState
from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError, UnoArenaError
from unoarena_server.bots import registry
from unoarena_server.store.lists import among
from unoarena_server.store.models import Account, Bot, Version
from unoarena_server.tournaments.spec import TournamentSpec
from unoarena_server.validation.error_list import refuse

MOST_SUGGESTIONS = 10
"""How many unknown names are reported at once: finding the nearest to each is slow."""


@dataclass(frozen=True)
class Entry:
    bot: Bot
    version: Version
    yardstick: bool = False

    @property
    def name(self) -> str:
        return f"{self.bot.name}@{self.version.number}"


@dataclass
class Entries:
    entered: list[Entry] = field(default_factory=list)
    """A version that was received in time and is still on trial is among them."""
    left_out: list[str] = field(default_factory=list)
    """Bots with no version that may play."""

    @property
    def competitors(self) -> int:
        return sum(not entry.yardstick for entry in self.entered)

    @property
    def yardsticks(self) -> int:
        return len(self.entered) - self.competitors


def choose_entries(
    session: Session,
    spec: TournamentSpec,
    deadline: datetime | None,
    granted: dict[int, Version] | None = None,
) -> Entries:
    """Raises InvalidInputError for a name that is not known. `granted` is by bot id."""
    wanted = _wanted(session, spec)
    ids = [bot.id for bot, _, _ in wanted]
    states = (VersionState.READY, VersionState.TRIAL)
    chosen = registry.chosen_by(session, ids, deadline, states=states, hosted_only=spec.hosted_only)
    house = registry.chosen_by(
        session, [b.id for b, _, _ in wanted if not b.owner_id], None, states=states
    )
    entries = Entries()
    ranks: dict[int, tuple[bool, float]] = {}
    for bot, named, yardstick in wanted:
        found = house.get(bot.id) or chosen.get(bot.id)
        grant = (granted or {}).get(bot.id)
        version = grant or named or (found[0] if found else None)
        if version is None or version.state == VersionState.FAILED:
            entries.left_out.append(bot.name)
        elif version.id not in ranks:
            entries.entered.append(Entry(bot, version, yardstick))
            ranks[version.id] = (grant is not None, found[1].timestamp() if found else 0.0)
    if spec.one_per_author:
        # An author's entry is the bot that they last submitted, connected or chose.
        in_order = sorted(entries.entered, key=lambda entry: ranks[entry.version.id])
        last = {entry.bot.owner_id: entry for entry in in_order}
        entries.entered = [
            e for e in entries.entered if e.bot.owner_id is None or last[e.bot.owner_id] is e
        ]
    return entries


def _wanted(session: Session, spec: TournamentSpec) -> list[tuple[Bot, Version | None, bool]]:
    wanted: list[tuple[Bot, Version | None, bool]] = []
    mistakes = []
    if spec.everyone or spec.group:
        authors = select(Bot).join(Account).order_by(Bot.name)
        if spec.group:
            authors = authors.where(Account.group_name == spec.group)
            groups = set(session.scalars(select(Account.group_name).distinct())) - {""}
            if spec.group not in groups:
                mistakes.append(unknown("group", spec.group, sorted(groups)))
        wanted += [(bot, None, False) for bot in session.scalars(authors)]
    listed = [*spec.bots, *spec.yardsticks]
    names = among(Bot.name, [text.partition("@")[0] for text in listed])
    known = {bot.name: bot for bot in session.scalars(select(Bot).where(names))}
    for at, text in enumerate(listed):
        name, number = registry.split_version(text)
        try:
            bot = known.get(name) or registry.find(session, name)
            wanted.append((bot, _named_version(session, spec, bot, number), at >= len(spec.bots)))
        except UnoArenaError as error:
            mistakes.append(str(error))
            if len(mistakes) >= MOST_SUGGESTIONS:
                break
    refuse("The tournament file", mistakes)
    return wanted


def _named_version(
    session: Session, spec: TournamentSpec, bot: Bot, number: int | None
) -> Version | None:
    version = None if number is None else registry.find_version(session, bot, number)
    if version and bot.owner_id and spec.hosted_only and not version.hosted:
        raise InvalidInputError(f"{bot.name}@{number} is not an upload, and hosted_only is set.")
    return version
