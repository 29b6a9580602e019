"""Reading the people of a class list, as a spreadsheet or a course system saves it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from unoarena._core.login import INVITATION_PREFIX
from unoarena._core.spreadsheet import column_key
from unoarena._core.text import printable
from unoarena.errors import InvalidInputError, LimitError
from unoarena.records import SkippedRow
from unoarena_server.accounts.rosters import systems
from unoarena_server.accounts.rosters.columns import Choices, choose_columns, name_columns
from unoarena_server.accounts.rosters.garbling import check_windows_1252
from unoarena_server.accounts.rosters.groups import group_name, split_list, split_sentence
from unoarena_server.accounts.rosters.identifiers import Identifier, Kind, identifier
from unoarena_server.accounts.rosters.limits import MAX_CELL_LENGTH, MAX_NAME_CELL_LENGTH, MAX_ROWS
from unoarena_server.accounts.rosters.names import first_name_first
from unoarena_server.accounts.rosters.non_students import why_no_student
from unoarena_server.accounts.rosters.tables import Table, find_table, listed
from unoarena_server.validation.error_list import refuse
from unoarena_server.validation.names import account_name

_NO_CHOICES = Choices()


@dataclass(frozen=True, slots=True)
class RosterRow:
    """One person. `details` holds the roster's other columns, as text under their own headers."""

    line: int
    name: str
    account: str
    """What a new account is called, unless that is taken."""
    groups: tuple[str, ...]
    details: dict[str, str]
    ids: tuple[Identifier, ...] = ()
    team: str = ""
    named: bool = True
    """False if an id stands in for the name."""


@dataclass(frozen=True, slots=True)
class Roster:
    rows: list[RosterRow]
    skipped: list[SkippedRow]
    layout: str
    """How the file was read, in words."""
    of_one_course: bool
    """Its groups are a course system's, and a person may have others elsewhere."""
    system: str
    team_title: str
    """The header of its column of teams, if it has one."""
    ids_chosen: bool


def read_roster(data: bytes, choices: Choices = _NO_CHOICES) -> Roster:
    """Read every row, or raise InvalidInputError with the line of each bad one."""
    table = find_table(data, lambda titles: bool(name_columns(titles, choices)))
    reader = _RowReader(table, choices)
    people: dict[object, RosterRow] = {}
    skipped: list[SkippedRow] = []
    mistakes: list[tuple[int, str]] = []
    for count, (line, cells) in enumerate(table.rows()):
        if count == MAX_ROWS:
            raise LimitError(f"The roster has over {MAX_ROWS:,} rows. Import it in parts.")
        if table.legacy and cells:
            names = [cells[at] for at in reader.columns.name if at < len(cells)]
            check_windows_1252(line, cells, names)
        try:
            row = reader.read(line, cells)
            if isinstance(row, SkippedRow):
                skipped.append(row)
                continue
            # Some exports have a row for each of a person's sections.
            key = (row.account, row.ids) if row.ids else line
            people[key] = _merged(people[key], row) if key in people else row
        except InvalidInputError as error:
            mistakes.append((line, str(error)))
    rows = _without_shared_ids(list(people.values()), mistakes if choices.id else [])
    mistakes += _namesakes(rows, table.titles)
    refuse("The roster", [f"Line {line}: {text}" for line, text in sorted(mistakes)])
    if not rows:
        others = f", but for {len(skipped):,} rows that are not students" if skipped else ""
        raise InvalidInputError(
            f"The roster lists nobody under its header on line {table.line}{others}."
        )
    columns = reader.columns
    return Roster(
        rows,
        skipped,
        columns.describe(table.titles),
        bool(columns.system.name) and "group" not in map(column_key, table.titles),
        columns.system.name,
        "" if columns.team is None else table.titles[columns.team],
        bool(choices.id),
    )


class _RowReader:
    def __init__(self, table: Table, choices: Choices) -> None:
        self._table = table
        self.columns = choose_columns(table, choices)
        self._group_cells = {
            cell
            for _, cells in table.rows()
            for at in self.columns.groups
            for cell in (cells or [])[at : at + 1]
        }

    def read(self, line: int, found: list[str] | None) -> RosterRow | SkippedRow:
        columns, system = self.columns, self.columns.system
        cells = self._checked(found)
        name = " ".join(word for at in columns.name for word in cells[at].split())
        given = (identifier(kind, cells[at], system.name) for kind, at in columns.ids.items())
        ids = tuple(filter(None, given))
        roles = "" if columns.role is None else cells[columns.role]
        if reason := why_no_student(system, name, ids, roles):
            text = printable(name or next(filter(None, cells)), MAX_NAME_CELL_LENGTH)
            return SkippedRow(line=line, text=text, reason=reason)
        if system is systems.CANVAS and self._table.titles[columns.name[0]].lower() == "student":
            name = first_name_first(name)
        # GitHub knows a name only once the student has joined, and has put one in their profile.
        named = Kind.GITHUB_ROSTER not in columns.ids or any(map(str.isalnum, name))
        name = name if named else cells[columns.ids[Kind.GITHUB_ROSTER]]
        _check_name(name)
        team = "" if columns.team is None else printable(" ".join(cells[columns.team].split()))
        details = {
            printable(title) or f"column {at + 1}": printable(cells[at])
            for at, title in columns.kept.items()
            if title or cells[at]
        }
        return RosterRow(
            line,
            name,
            # Accounts' names are public, so an address does not go into one whole.
            account_name(name if named else name.partition("@")[0]),
            self._groups(cells),
            details,
            ids,
            team if group_name(team) and team.lower() != "none" else "",
            named,
        )

    def _checked(self, cells: list[str] | None) -> list[str]:
        if cells is None:
            raise InvalidInputError('A cell that opens with a quote (") does not end with one.')
        width = len(self._table.titles)
        if any(cells[width:]):
            raise InvalidInputError(
                f"The row has {len(cells)} cells and the header {width}."
                f" Put quotes around any cell that contains {self._table.delimiter!r}."
            )
        if any(f"unoarena login {INVITATION_PREFIX}" in cell for cell in cells):
            raise InvalidInputError(
                "This is an invitation, which is secret. Import the roster itself."
            )
        cells = cells + [""] * (width - len(cells))
        if any(
            len(cells[at]) > MAX_CELL_LENGTH for at in (*self.columns.kept, *self.columns.groups)
        ):
            raise InvalidInputError(f"A cell is over the limit of {MAX_CELL_LENGTH:,} characters.")
        return cells

    def _groups(self, cells: list[str]) -> tuple[str, ...]:
        named: list[str] = []
        for at in self.columns.groups:
            if self.columns.system is systems.CANVAS:
                is_section = self._table.titles[at].lower().startswith("section")
                named += split_sentence(cells[at], self._group_cells) if is_section else [cells[at]]
            else:
                named += split_list(cells[at])
        return tuple(dict.fromkeys(filter(None, map(group_name, named))))


def _check_name(name: str) -> None:
    if not name:
        raise InvalidInputError("The name is missing.")
    if len(name) > MAX_NAME_CELL_LENGTH:
        raise InvalidInputError(f"The name is over {MAX_NAME_CELL_LENGTH} characters long.")
    if "\ufffd" in printable(name):
        raise InvalidInputError(
            f'The name {name!r} has a damaged character. Retype it and save as "CSV UTF-8".'
        )


def _merged(first: RosterRow, again: RosterRow) -> RosterRow:
    if first.team and again.team and account_name(first.team) != account_name(again.team):
        raise InvalidInputError(
            f"{again.name!r} is in the team {again.team!r} here, and in {first.team!r} on line "
            f"{first.line}. A person has one team: remove a row."
        )
    return replace(
        first,
        groups=tuple(dict.fromkeys(first.groups + again.groups)),
        team=first.team or again.team,
        details={
            title: cell or again.details.get(title, "") for title, cell in first.details.items()
        },
    )


def _without_shared_ids(rows: list[RosterRow], mistakes: list[tuple[int, str]]) -> list[RosterRow]:
    """What two people share, such as a parent's address, identifies neither."""
    holders = Counter(key for row in rows for key in {each.key for each in row.ids})
    mistakes += [
        (row.line, f"{row.name!r} shares the id {each.value!r} with somebody else. Correct it.")
        for row in rows
        for each in row.ids
        if holders[each.key] > 1
    ]
    return [
        replace(row, ids=tuple(each for each in row.ids if holders[each.key] == 1)) for row in rows
    ]


def _namesakes(rows: Sequence[RosterRow], titles: Sequence[str]) -> list[tuple[int, str]]:
    firsts: dict[str, RosterRow] = {}
    return [
        (
            row.line,
            f"{row.name!r} and line {first.line}'s {first.name!r} have no ids that tell them "
            "apart. Remove one, add an initial, or give --id-column one of the columns "
            f"{listed(titles)}.",
        )
        for row in rows
        if (first := firsts.setdefault(row.account, row)) is not row and not (row.ids and first.ids)
    ]
