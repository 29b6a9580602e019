"""Bringing accounts into line with a roster."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena._core.spreadsheet import column_key
from unoarena.records import SkippedRow
from unoarena_server.accounts import audit, tokens, users
from unoarena_server.accounts.rosters import names
from unoarena_server.accounts.rosters.matching import Match, identifiers_of, match_rows
from unoarena_server.accounts.rosters.reading import Roster, RosterRow
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.ladders import wake_ladders
from unoarena_server.store.models import Account, AuditEntry
from unoarena_server.validation.error_list import refuse
from unoarena_server.validation.names import account_name


@dataclass
class Enrolment:
    created: list[Account] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    """One for each of `created`."""
    updated: list[Account] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[SkippedRow] = field(default_factory=list)


def enrol(
    session: Session, caller: Caller, roster: Roster, request_id: str, *, anonymous: bool = False
) -> Enrolment:
    """A retry lost the first answer, so it gives the accounts of that request new tokens."""
    everybody = session.scalars(select(Account).order_by(Account.id)).all()
    present = [each for each in everybody if not each.removed]
    found = match_rows(roster, (each for each in present if each.role != users.TEAM))
    staff = _staff_rows(caller, roster, found)
    done = Enrolment(skipped=sorted([*roster.skipped, *staff.values()], key=lambda row: row.line))
    rows = [row for row in roster.rows if row.line not in staff]
    namer = _Namer({each.name for each in everybody}, anonymous)
    accounts = {line: match.account for line, match in found.items()}
    for row in (row for row in rows if row.line not in found):
        accounts[row.line] = users.new(namer.free(row.account, "player"), "author", [], request_id)
    session.add_all(accounts[row.line] for row in rows)
    people = [(row, accounts[row.line]) for row in rows]

    before = {account: _state(account) for _, account in people}
    leavers = [account for row, account in people if _has_left_its_team(roster, row, account)]
    moved = set(session.scalars(select(AuditEntry.subject).filter_by(action="set-team")))
    # A cell that is as it was says nothing against a team that has been set by hand since.
    movers = [(r, a) for r, a in people if a.name not in moved or _team_cell(roster, a) != r.team]
    mentioned = {group for row in rows for group in row.groups}
    for row, account in people:
        _describe(account, row)
        others = [g for g in account.groups if roster.of_one_course and g not in mentioned]
        if row.groups and {*row.groups, *others} != {*account.groups}:
            account.groups = [*row.groups, *others][: users.MAX_GROUPS]
    moves = {**dict.fromkeys(leavers), **_teams_of(people, movers, present, namer)}
    session.add_all(filter(None, moves.values()))
    session.flush()
    # Not by `teams.join`, whose queries for each person would hold up the arena's other writers.
    for account, team in moves.items():
        if account.team_id != (team and team.id):
            account.team_id = team.id if team else None
            audit.record(session, caller, "set-team", account.name, team.name if team else "")

    for row, account in people:
        retried = row.line in found and request_id and account.request_id == request_id
        if retried:
            tokens.revoke_all(session, account.id)
        if retried or row.line not in found:
            done.created.append(account)
            done.tokens.append(tokens.issue(session, account.id)[1])
        elif before[account] != _state(account):
            done.updated.append(account)
        else:
            done.unchanged += 1
    if done.created or done.updated:
        counts = f"{len(done.created)} created, {len(done.updated)} updated"
        audit.record(session, caller, "import-roster", "roster", counts)
        wake_ladders(session)
    return done


@dataclass
class _Namer:
    taken: set[str]
    anonymous: bool

    def free(self, wanted: str, kind: str) -> str:
        taken = self.taken
        name = names.anonymous(kind, taken) if self.anonymous else names.numbered(wanted, taken)
        taken.add(name)
        return name


def _staff_rows(caller: Caller, roster: Roster, found: dict[int, Match]) -> dict[int, SkippedRow]:
    """A roster changes no account of the staff. If only a name fits, it may be a student's."""
    skipped, doubts = {}, []
    for row in roster.rows:
        if (match := found.get(row.line)) and (account := match.account).role != "author":
            reason = f"{account.name} is an {account.role}"
            skipped[row.line] = SkippedRow(line=row.line, text=row.name, reason=reason)
            if not (match.by_id or caller.at_least("admin")):
                doubts.append(
                    f"Line {row.line}: {account.name} is not an author. Remove the row, or add an "
                    "initial if this is somebody else."
                )
    refuse("The roster", doubts)
    return skipped


def _state(account: Account) -> object:
    return account.full_name, account.groups, account.details, account.team_id


def _describe(account: Account, row: RosterRow) -> None:
    """A column that this roster lacks keeps its value."""
    replaced = {(each.kind, each.system) for each in row.ids}
    kept = [each for each in identifiers_of(account) if (each.kind, each.system) not in replaced]
    account.identifiers = [list(each) for each in sorted([*kept, *row.ids])]
    headed = {column_key(column): column for column, _ in account.details}
    details = dict(account.details)
    for column, cell in row.details.items():
        title = headed.get(column_key(column), column)
        # A spreadsheet drops an id's leading zeros, which the gradebook needs back.
        if not (cell.isdecimal() and details.get(title, "").lstrip("0") == cell):
            details[title] = cell
    account.details = [list(pair) for pair in details.items()]
    says_less = not row.named or row.name == account.name
    if not account.full_name or not (
        says_less or names.first_name_first(row.name) == account.full_name
    ):
        account.full_name = row.name


def _has_left_its_team(roster: Roster, row: RosterRow, account: Account) -> bool:
    """A cell that was always empty says nothing against a team that was set by hand."""
    return bool(_team_cell(roster, account)) and not row.team


def _team_cell(roster: Roster, account: Account) -> str:
    """As an earlier import stored it."""
    title = column_key(roster.team_title)
    cells = (cell for column, cell in account.details if title and column_key(column) == title)
    return " ".join(next(cells, "").split())


def _teams_of(
    people: Sequence[tuple[RosterRow, Account]],
    movers: Sequence[tuple[RosterRow, Account]],
    present: Sequence[Account],
    namer: _Namer,
) -> dict[Account, Account]:
    """A team's full name is what the roster calls it, which outlasts a change of its name."""
    joiners: dict[str, list[tuple[RosterRow, Account]]] = defaultdict(list)
    for row, account in movers:
        if row.team:
            joiners[account_name(row.team)].append((row, account))
    called: dict[str, list[Account]] = defaultdict(list)
    members: dict[int | None, list[Account]] = defaultdict(list)
    for each in present:
        members[each.team_id].append(each)
        if each.role == users.TEAM:
            for label in {each.name, account_name(each.full_name or each.name)}:
                called[label].append(each)
    listed = {account for _, account in people}
    groups = {group for account in listed for group in account.groups}

    def is_of_this_class(team: Account) -> bool:
        theirs = {group for each in members[team.id] for group in each.groups}
        return not (theirs and groups) or bool(theirs & groups)

    chosen: dict[Account, Account] = {}
    for label, rows in joiners.items():
        # Every class has a "Team 1".
        fitting = sorted(
            filter(is_of_this_class, called[label]),
            key=lambda team: -len(listed.intersection(members[team.id])),
        )
        wanted = f"team-{label}" if label.isdecimal() else label
        team = fitting[0] if fitting else users.new(namer.free(wanted, "team"), users.TEAM)
        team.full_name = team.full_name or rows[0][0].team
        chosen |= {account: team for _, account in rows}
    return chosen
