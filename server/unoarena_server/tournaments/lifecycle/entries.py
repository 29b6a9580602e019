"""Which versions a tournament file enters, at a given moment."""

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from types import MappingProxyType
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from unoarena._core.states import VersionState
from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError, UnoArenaError
from unoarena_server.accounts.teams import Directory
from unoarena_server.bots import registry
from unoarena_server.store.lists import among
from unoarena_server.store.models import Account, Bot, Entrant, Extension, Tournament, Version
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.spec import TournamentSpec
from unoarena_server.validation.error_list import refuse

MOST_SUGGESTIONS = 10
"""How many unknown names are reported at once: finding the nearest to each is slow."""

_NONE: Mapping[int, Any] = MappingProxyType({})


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


def deadline_of(
    session: Session, tournament: Tournament
) -> tuple[datetime | None, dict[int, datetime]]:
    """The deadline for all, and the later ones by account. An extension covers a person's team."""
    spec, later = spec_of(tournament), dict[int, datetime]()
    query = select(Account.id, Account.team_id, Extension.until).join(Extension)
    query = query.where(Extension.tournament_id == tournament.id).order_by(Extension.until)
    for account, team, until in session.execute(query):
        later |= dict.fromkeys(filter(None, (account, team)), until)
    if spec.entry_deadline or spec.is_ladder:
        return spec.entry_deadline, later
    return (spec.starts_at if later else None) or tournament.due_at, later


def put_off_start(session: Session, tournament: Tournament, start: datetime) -> None:
    """Have it start then, or when its last extension has run out."""
    tournament.due_at = max([start, *deadline_of(session, tournament)[1].values()])


def note_teams(session: Session, tournament: Tournament) -> None:
    """So that a later change of team changes nobody's mark."""
    entered = select(Bot.owner_id).join(Entrant).where(Entrant.tournament_id == tournament.id)
    members = select(Account.id, Account.team_id).where(Account.team_id.in_(entered))
    tournament.teams = [list(pair) for pair in session.execute(members)]


def grants_of(session: Session, tournament: Tournament) -> Sequence[Version]:
    """The versions that an organiser has entered ahead of the start."""
    granted = select(Version).join(Entrant).where(Entrant.tournament_id == tournament.id)
    return () if tournament.started_at else session.scalars(granted).all()


def entries_of(session: Session, tournament: Tournament) -> Entries:
    """What a stored tournament would enter now."""
    deadline, later = deadline_of(session, tournament)
    return choose_entries(
        session,
        spec_of(tournament),
        deadline,
        later,
        granted={each.bot_id: each for each in grants_of(session, tournament)},
    )


def choose_entries(
    session: Session,
    spec: TournamentSpec,
    deadline: datetime | None,
    later: Mapping[int, datetime] = _NONE,
    *,
    granted: Mapping[int, Version] = _NONE,
) -> Entries:
    """Raises InvalidInputError for a bot that is not known. `granted` is by bot id."""
    directory = functools.cache(lambda: Directory(session))
    wanted = _wanted(session, spec, directory)
    # A ladder has no start to wait with, so the version before plays on during a trial.
    states = (VersionState.READY,) if spec.is_ladder else (VersionState.READY, VersionState.TRIAL)
    by_deadline = defaultdict(list)
    for bot, named, _ in wanted:
        if bot.owner_id and not (named or bot.retired) and directory().is_active(bot.owner_id):
            by_deadline[later.get(bot.owner_id, deadline)].append(bot.id)
    house = [bot.id for bot, _, _ in wanted if not bot.owner_id]
    chosen = registry.chosen_by(session, house, None, states=states)
    allowed: list[ColumnElement[bool]] = [Version.hosted.is_(True)] if spec.hosted_only else []
    if spec.forbid_house_imports:
        allowed.append(Version.imports_house_bots.is_not(True))
    for time, bots in by_deadline.items():
        chosen |= registry.chosen_by(session, bots, time, *allowed, states=states)
    entries = Entries()
    ranks: dict[int, tuple[bool, float]] = {}
    for bot, named, yardstick in wanted:
        found, grant = chosen.get(bot.id), granted.get(bot.id)
        version = grant or named or (found[0] if found else None)
        if version is None or version.state not in states:
            entries.left_out.append(bot.name)
        elif version.id not in ranks:
            entries.entered.append(Entry(bot, version, yardstick))
            time = found[1] if found else version.received_at
            ranks[version.id] = grant is not None, time.timestamp()
    if spec.one_per_author:
        entries.entered = _one_each(entries.entered, ranks, directory())
    return entries


def _one_each(
    entered: list[Entry], ranks: Mapping[int, tuple[bool, float]], directory: Directory
) -> list[Entry]:
    """The bot that each author last submitted, connected or chose. A team is one author."""
    keys = {}
    for entry in entered:
        if owner := entry.bot.owner_id:
            granted, time = ranks[entry.version.id]
            author = directory.team_or_self(owner)
            keys[entry.version.id] = author, (granted, owner == author, time)
    last = {author: version for version, (author, _) in sorted(keys.items(), key=lambda x: x[1][1])}
    kept = set(last.values())
    return [each for each in entered if each.version.id in kept or not each.bot.owner_id]


def check_group(session: Session, spec: TournamentSpec) -> None:
    if spec.group:
        directory = Directory(session)
        if spec.group not in (groups := directory.groups(directory.accounts)):
            refuse("The tournament file", [unknown("group", spec.group, sorted(groups))])


def _wanted(
    session: Session, spec: TournamentSpec, directory: Callable[[], Directory]
) -> list[tuple[Bot, Version | None, bool]]:
    wanted: list[tuple[Bot, Version | None, bool]] = []
    mistakes = []
    if spec.everyone or spec.group:
        people = directory()
        owners = [
            each
            for each in people.accounts
            if people.is_active(each) and (spec.everyone or spec.group in people.groups([each]))
        ]
        theirs = select(Bot).where(among(Bot.owner_id, owners), ~Bot.retired).order_by(Bot.name)
        wanted += [(bot, None, False) for bot in session.scalars(theirs)]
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
    if version and (why := objection(spec, bot, version)):
        raise InvalidInputError(f"{bot.name}@{number} {why}.")
    return version


def objection(spec: TournamentSpec, bot: Bot, version: Version) -> str:
    """What the file has against a version, in the words that follow its name."""
    if bot.owner_id and spec.hosted_only and not version.hosted:
        return "is not an upload, and hosted_only is set"
    if spec.forbid_house_imports and version.imports_house_bots:
        return "imports the house bots, and forbid_house_imports is set"
    return ""
