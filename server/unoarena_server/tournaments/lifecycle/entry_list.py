"""Who is in a tournament, with which version, and for everybody else the reason why not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.states import UNFINISHED, TournamentState, VersionState
from unoarena_server.accounts.teams import Directory
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    IS_ENTERED,
    UNLISTED,
    Account,
    Bot,
    Entrant,
    Selection,
    Tournament,
    Version,
)
from unoarena_server.tournaments.lifecycle import lookup, wording
from unoarena_server.tournaments.lifecycle.entries import Entry, deadline_of, entries_of, grants_of
from unoarena_server.tournaments.lifecycle.lookup import spec_of

# Of several reasons, the first is told: it is the one that came nearest to an entry.
_REASONS = {
    "disqualified": "{bot} is disqualified.",
    "on-trial": "{version} is still on trial.",
    "late": "{version} came too late, at {time}.",
    "house-imports": "{version} imports the house bots, which this tournament forbids.",
    "failed-trial": "{version} failed its trial.",
    "connected-only": "{version} was only connected, and this tournament takes uploads only.",
    "retired": "{bot} is retired.",
    "not-invited": "{version} is not among the entrants.",
}


class _Sent(NamedTuple):
    bot: Bot
    version: Version
    since: datetime
    hindrance: str


def for_reader(session: Session, reader: Caller, name: str) -> list[records.Entry]:
    """Everybody's for an organiser, else the reader's own. With no name, theirs in all to come."""
    directory = Directory(session)
    own = [directory.accounts[key] for key in [reader.account] if key in directory.accounts]
    if name:
        entries = _EntryList(session, lookup.find(session, name), directory)
        return list(entries.describe(entries.people() if reader.at_least("organiser") else own))
    to_come = select(Tournament).where(
        Tournament.state.in_(UNFINISHED), Tournament.kind.not_in(UNLISTED)
    )
    lists = [
        _EntryList(session, row, directory)
        for row in session.scalars(to_come.order_by(Tournament.id)).all()
    ]
    return [
        entry
        for each in lists
        if set(own) <= set(each.people()) or each.is_open_to_all
        for entry in each.describe(own)
    ]


class _EntryList:
    def __init__(self, session: Session, tournament: Tournament, directory: Directory) -> None:
        self._session, self._tournament, self._directory = session, tournament, directory
        self._spec = spec_of(tournament)
        self.is_open_to_all = self._spec.everyone
        self._deadline, self._later = deadline_of(session, tournament)
        self._listed = {name.partition("@")[0] for name in self._spec.bots}
        self._entered: dict[int | None, list[Entry]] = defaultdict(list)
        self._is_fixed = bool(tournament.started_at) and not (
            self._spec.is_ladder and tournament.state in UNFINISHED
        )
        self._teams_then: dict[int, int] = dict(tournament.teams) if self._is_fixed else {}
        out = select(Entrant.version_id, Entrant.bot_id).filter_by(
            tournament_id=tournament.id, disqualified=True
        )
        self._out = dict(session.execute(out).all())
        self._granted = {each.id for each in grants_of(session, tournament)}
        for entry in self._entries():
            own = self._entered[entry.bot.owner_id]
            own += [] if self._is_out(entry.version) else [entry]

    def _is_out(self, version: Version) -> bool:
        return version.id in self._out or (
            self._spec.is_ladder and version.bot_id in self._out.values()
        )

    def _entries(self) -> list[Entry]:
        tournament = self._tournament
        if not self._is_fixed:
            return entries_of(self._session, tournament).entered
        query = select(Bot, Version).select_from(Entrant).join(Version).join(Bot)
        query = query.where(Entrant.tournament_id == tournament.id, IS_ENTERED)
        return [Entry(*row) for row in self._session.execute(query.order_by(Entrant.id))]

    def people(self) -> list[Account]:
        """Those who are in or are invited. With a list of bots, also the others in their groups."""
        directory, spec = self._directory, self._spec
        named = self._session.scalars(select(Bot.owner_id).where(among(Bot.name, self._listed)))
        owners = {*self._entered, *named}
        ours = {person.id for owner in owners for person in directory.people(owner)}
        ours.update(self._teams_then)
        groups = {spec.group} if spec.group else directory.groups(ours)
        return [
            each
            for each in directory.accounts.values()
            if each.id in ours
            or (each.role == "author" and (spec.everyone or not groups.isdisjoint(each.groups)))
        ]

    def describe(self, people: Sequence[Account]) -> Iterator[records.Entry]:
        owners = {owner for each in people for owner in self._owners(each)}
        query = select(Bot, Version, func.min(Selection.time)).select_from(Bot).join(Version)
        query = (
            query.join(Selection).where(among(Bot.owner_id, owners)).group_by(Bot.id, Version.id)
        )
        sent: dict[int | None, list[_Sent]] = defaultdict(list)
        newest_first = query.order_by(func.max(Selection.time).desc(), Version.id.desc())
        for bot, version, since in self._session.execute(newest_first):
            sent[bot.owner_id].append(
                _Sent(bot, version, since, self._hindrance(bot, version, since))
            )
        for person in people:
            candidates = self._owners(person)
            owner = next((each for each in candidates if each in self._entered), candidates[0])
            team_id = person.team_id
            if self._is_fixed and owner in self._entered:
                team_id = None if owner == person.id else owner
            team = self._session.get(Account, team_id) if team_id else None
            entered, theirs = self._entered.get(owner, []), [x for e in candidates for x in sent[e]]
            reason, note = (
                ("", self._how(entered, theirs)) if entered else self._why_not(person, theirs)
            )
            if entered and not self._is_fixed:
                note += self._passed_over(entered, sent[owner], sent[person.id])
            yield records.Entry(
                tournament=self._tournament.name,
                author=person.name,
                team=team.name if team else "",
                versions=tuple(each.name for each in entered),
                reason=reason,
                note=note,
                deadline=self._deadline_of(person.team_id or person.id),
            )

    def _owners(self, person: Account) -> list[int]:
        """Whose entry is theirs, best first. A team joined since the start only fills a gap."""
        order = (self._teams_then.get(person.id), person.id, person.team_id)
        return [*dict.fromkeys(filter(None, order if self._is_fixed else order[::-1]))]

    def _how(self, entered: Sequence[Entry], sent: Sequence[_Sent]) -> str:
        note = f"Entered: {', '.join(each.name for each in entered)}"
        if any(each.version.state == VersionState.TRIAL for each in entered):
            note += ", if it passes its trial"
        elif self._spec.is_ladder and self._tournament.state == TournamentState.PAUSED:
            note += ", though the ladder is paused"
        if sent and sent[0].hindrance and all(sent[0].version is not e.version for e in entered):
            return f"{note}. {self._sentence(sent[0].hindrance, sent[0])}"
        return f"{note}."

    def _passed_over(
        self, entered: Sequence[Entry], owners: Sequence[_Sent], own: Sequence[_Sent]
    ) -> str:
        """Why the author's latest version does not play, though nothing is wrong with it."""
        latest = max([*owners[:1], *own[:1]], key=lambda each: each.since, default=None)
        rivals = [
            e for e in entered if latest and (self._spec.one_per_author or e.bot is latest.bot)
        ]
        if not latest or latest.hindrance or any(e.version is latest.version for e in entered):
            return ""
        name = Entry(latest.bot, latest.version).name
        if any(each.version.id in self._granted for each in rivals):
            return f" {name} is left out, since an organiser has granted that version."
        if any(each.bot.owner_id != latest.bot.owner_id for each in rivals):
            return f" {name} is left out, since the team has a bot."
        return ""

    def _why_not(self, person: Account, sent: Sequence[_Sent]) -> tuple[str, str]:
        if not self._directory.is_active(person.team_id or person.id):
            return "revoked", "The account is revoked."
        if sent:
            nearest = min(sent, key=lambda each: [*_REASONS, ""].index(each.hindrance))
            reason = nearest.hindrance or "not-invited"
            return reason, self._sentence(reason, nearest)
        if self._is_invited(person):
            return "nothing-submitted", "Nothing has been submitted."
        return "not-invited", "The account is not among the entrants."

    def _deadline_of(self, owner: int | None) -> datetime | None:
        return self._later.get(owner or 0, self._deadline)

    def _is_invited(self, person: Account) -> bool:
        """With a list of bots, having submitted nothing is the better explanation."""
        owner = person.team_id or person.id
        return not self._spec.group or self._spec.group in self._directory.groups([owner])

    def _hindrance(self, bot: Bot, version: Version, since: datetime) -> str:
        """Why a version cannot be entered, if it cannot."""
        spec, deadline = self._spec, self._deadline_of(bot.owner_id)
        in_group = spec.group in self._directory.groups([bot.owner_id or 0])
        # What an ended ladder has not taken in came after its last game.
        ended = spec.is_ladder and self._is_fixed
        holds = {
            "disqualified": self._is_out(version),
            "not-invited": not (spec.everyone or in_group or bot.name in self._listed),
            "retired": bot.retired,
            "connected-only": spec.hosted_only and not version.hosted,
            "failed-trial": version.state == VersionState.FAILED,
            "house-imports": spec.forbid_house_imports and version.imports_house_bots,
            "late": ended or (deadline and since > deadline),
            "on-trial": spec.is_ladder and version.state == VersionState.TRIAL,
        }
        return next((reason for reason in holds if holds[reason]), "")

    def _sentence(self, reason: str, sent: _Sent) -> str:
        version, time = (
            Entry(sent.bot, sent.version).name,
            wording.local(sent.since, self._spec.timezone),
        )
        return _REASONS[reason].format(bot=sent.bot.name, version=version, time=time)
