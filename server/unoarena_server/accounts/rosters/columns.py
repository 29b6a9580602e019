"""Which of a roster's columns hold the name, the ids, the groups and the team."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from unoarena._core.spreadsheet import column_key
from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.accounts.rosters import identifiers, systems
from unoarena_server.accounts.rosters.identifiers import Kind
from unoarena_server.accounts.rosters.limits import MAX_COLUMNS, MAX_NAME_CELL_LENGTH
from unoarena_server.accounts.rosters.systems import System
from unoarena_server.accounts.rosters.tables import Table, listed

# Best first.
_NAME_HEADERS = (
    ("name",),
    ("fullname",),
    ("studentname",),
    ("firstname", "lastname"),
    ("firstname", "surname"),
    ("givenname", "familyname"),
    ("vorname", "nachname"),
)
_GROUP_HEADERS = (
    *("group", "section", "sections", "childcourseid"),
    *("groups", "groupname", "gruppe", "gruppen"),
)
_TEAM_HEADERS = ("team", "teamname")
_ROLE_HEADERS = ("role", "roles", "rolle", "rollen")


@dataclass(frozen=True, slots=True)
class Choices:
    """The columns that the organiser named. The rest are found by their headers."""

    name: Sequence[str] = ()
    id: str = ""
    groups: Sequence[str] = ()
    team: str = ""


@dataclass(frozen=True, slots=True)
class Columns:
    system: System
    name: list[int]
    ids: dict[str, int]
    """By kind."""
    groups: list[int]
    team: int | None
    role: int | None
    kept: dict[int, str]
    """The titles under which cells go into an account's details."""

    def describe(self, titles: Sequence[str]) -> str:
        uses = {
            "Names": self.name,
            "Ids": list(self.ids.values()),
            "Groups": self.groups,
            "Teams": [] if self.team is None else [self.team],
        }
        parts = [
            f"{use}: {listed(titles[at] for at in ats) or 'none'}." for use, ats in uses.items()
        ]
        source = f"an export from {self.system.name}" if self.system.name else "a plain list"
        return " ".join([f"Read as {source}.", *parts])


def name_columns(titles: Sequence[str], choices: Choices) -> list[int]:
    """Empty if this row is no header."""
    keys = [column_key(title) for title in titles]
    headers: list[Sequence[str]] = [*_NAME_HEADERS]
    if choices.name:
        headers = [[column_key(title) for title in choices.name]]
    elif any(key in identifiers.HEADERS or key in _GROUP_HEADERS + _TEAM_HEADERS for key in keys):
        # Alone it is as likely to be somebody's role, in a row below the header.
        headers.append(["student"])
    wanted = next((each for each in headers if all(key and key in keys for key in each)), ())
    return [keys.index(key) for key in wanted]


def id_columns(titles: Sequence[str], system: System) -> dict[str, int]:
    """The first column of each kind."""
    found: dict[str, int] = {}
    for at, title in enumerate(titles):
        if kind := _kind(title, system):
            found.setdefault(kind, at)
    return found


def choose_columns(table: Table, choices: Choices) -> Columns:
    titles, keys = table.titles, [column_key(title) for title in table.titles]
    system = systems.recognise(titles)

    def named(title: str, flag: str) -> int:
        if not column_key(title) or column_key(title) not in keys:
            raise InvalidInputError(
                f"The roster has no column {title[:80]!r}, which {flag} names. "
                f"Its columns are {listed(titles)}."
            )
        return keys.index(column_key(title))

    def headed(headers: Iterable[str]) -> list[int]:
        return [keys.index(key) for key in headers if key in keys]

    name = [named(title, "--name-column") for title in choices.name] or name_columns(
        titles, choices
    )
    if not name:
        raise InvalidInputError(
            f"The roster has no column of names. Its columns are {listed(titles)}. If one holds "
            "the names, give it with --name-column; for first and last names, give both. "
            "If these are not headers, add a first line like: name,group"
        )
    ids = id_columns(titles, system)
    if choices.id:
        at = named(choices.id, "--id-column")
        ids = {} if at in name else {_kind(titles[at], system) or f"column {keys[at]}": at}
    elif Kind.ID in ids and _numbers_the_rows(table, ids[Kind.ID]):
        del ids[Kind.ID]
    groups = [named(title, "--group-column") for title in choices.groups]
    teams = [named(choices.team, "--team-column")] if choices.team else headed(_TEAM_HEADERS)
    team = next((at for at in teams if choices.team or at not in groups), None)
    groups = groups or [at for at in headed(_GROUP_HEADERS) if at != team]

    used = {*name, *ids.values(), *groups, team}
    own = [at for at, title in enumerate(titles) if at in used or not system.is_grade(title)]
    _check_titles(table.line, [titles[at] for at in own])
    kept = {at: titles[at] for at in own}
    if system is systems.CANVAS:
        # Marks go back under this id, so another roster's "id" must never overwrite it.
        kept |= dict.fromkeys(headed(["id"]), "Canvas ID")
    # An account has fields for these. First and last names stay, to match an export to its source.
    for at in [*(name if len(name) == 1 else ()), *set(headed(["group"])) & {*groups}]:
        kept.pop(at, None)
    return Columns(system, name, ids, groups, team, next(iter(headed(_ROLE_HEADERS)), None), kept)


def _kind(title: str, system: System) -> Kind | None:
    key = column_key(title)
    return system.ids.get(key) or identifiers.HEADERS.get(key)


def _numbers_the_rows(table: Table, at: int) -> bool:
    """Every class has a number 1, so such a column identifies nobody. It may have gaps."""
    cells = [cells[at] for _, cells in table.rows() if cells and any(cells[at : at + 1])]
    return {str(number) for number in range(2 * len(cells) + 1)}.issuperset(cells)


def _check_titles(line: int, titles: Sequence[str]) -> None:
    if len(titles) > MAX_COLUMNS:
        raise LimitError(f"The roster has over {MAX_COLUMNS} columns. Remove some.")
    seen = set()
    for title in filter(None, titles):
        if len(title) > MAX_NAME_CELL_LENGTH:
            raise InvalidInputError(
                f"Line {line}: A header is over {MAX_NAME_CELL_LENGTH} characters long."
            )
        if column_key(title) in seen:
            raise InvalidInputError(
                f"Line {line}: Two columns are headed {title!r}. Rename or remove one."
            )
        seen.add(column_key(title))
