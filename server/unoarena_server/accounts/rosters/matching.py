"""Which account, if any, each row of a roster is. Ids decide first, and names where they cannot."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from unoarena._core.text import some
from unoarena_server.accounts.rosters import systems
from unoarena_server.accounts.rosters.columns import id_columns
from unoarena_server.accounts.rosters.identifiers import Identifier, Kind, identifier, rank
from unoarena_server.accounts.rosters.names import alike, first_name_first
from unoarena_server.accounts.rosters.reading import Roster, RosterRow
from unoarena_server.store.models import Account
from unoarena_server.validation.error_list import refuse
from unoarena_server.validation.names import account_name


@dataclass(frozen=True, slots=True)
class Match:
    account: Account
    by_id: bool


def match_rows(roster: Roster, people: Iterable[Account]) -> dict[int, Match]:
    """By line; a newcomer has none. Rather than guess, it refuses the roster."""
    matcher = _Matcher(roster, people)
    for row in roster.rows:
        matcher.by_id(row)
    # Names as they are written go first, since "Li, Wei" and "Wei Li" may be two people.
    matcher.by_name(reordered=False)
    matcher.by_name(reordered=True)
    refuse("The roster", [f"Line {at}: {text}" for at, text in sorted(matcher.doubts.items())])
    return matcher.found


def identifiers_of(account: Account) -> list[Identifier]:
    """An account that has none stored may still have some among its roster's cells."""
    if account.identifiers or not account.details:
        return [Identifier(*each) for each in account.identifiers]
    titles, cells = zip(*account.details, strict=True)
    system = systems.recognise(titles)
    columns = id_columns(titles, system).items()
    return list(filter(None, (identifier(kind, cells[at], system.name) for kind, at in columns)))


def _spelling(name: str, reordered: bool = True) -> str:
    return account_name(first_name_first(name) if reordered else name)


class _Matcher:
    def __init__(self, roster: Roster, people: Iterable[Account]) -> None:
        self.found: dict[int, Match] = {}
        self.doubts: dict[int, str] = {}
        self._roster = roster
        self._lines: dict[Account, int] = {}
        self._ids = {account: identifiers_of(account) for account in people}
        self._accounts = {account.name: account for account in self._ids}
        self._holders: dict[tuple[str, str], list[Account]] = defaultdict(list)
        self._bearers: dict[tuple[str, bool], list[Account]] = defaultdict(list)
        for account, ids in self._ids.items():
            for each in ids:
                self._holders[each.key].append(account)
            for reordered in (False, True) if account.full_name else ():
                self._bearers[_spelling(account.full_name, reordered), reordered].append(account)

    def by_id(self, row: RosterRow) -> None:
        holders = dict.fromkeys(a for each in row.ids for a in self._holders.get(each.key, ()))
        fitting = [each for each in holders if not self._is_contradicted(row, each)]
        sure = [each for each in fitting if self._is_confirmed(row, each)]
        if len(sure) > 1:
            sure = [each for each in sure if alike(row.name, each.full_name)] or sure
        if len(sure) > 1:
            self.doubts[row.line] = (
                f"{row.name!r} has the ids of {_names(sure)}. Remove the account that is one too "
                "many, or say with --id-column which id counts."
            )
        elif sure:
            self._take(row, sure[0], by_id=True)
        elif (same := self._same_source(row, fitting)) and not self._namesakes(row, False):
            self.doubts[row.line] = (
                f"{row.name!r} has the id of {same[0].name}, who is {same[0].full_name!r}. If they "
                "are one person, give --id-column the column of ids; if not, the column of names."
            )

    def by_name(self, *, reordered: bool) -> None:
        claims: dict[Account, list[RosterRow]] = defaultdict(list)
        for row in self._roster.rows:
            if row.line in self.found or row.line in self.doubts:
                continue
            fitting = self._namesakes(row, reordered)
            if len(fitting) > 1:
                fitting = [each for each in fitting if {*row.groups} & {*each.groups}] or fitting
            if len(fitting) > 1:
                self.doubts[row.line] = (
                    f"{row.name!r} could be any of {_names(fitting)}. Add a column with the id "
                    "that they were imported with, or write the account's name as the name."
                )
            elif fitting:
                claims[fitting[0]].append(row)
        for account, rows in claims.items():
            for row in [each for each in rows if {*each.groups} & {*account.groups}] or rows:
                self._take(row, account, by_id=False)

    def _take(self, row: RosterRow, account: Account, *, by_id: bool) -> None:
        if (line := self._lines.setdefault(account, row.line)) == row.line:
            self.found[row.line] = Match(account, by_id)
        else:
            self.doubts[row.line] = (
                f"This row and line {line} both fit the account {account.name}. First import the "
                "right one of them alone."
            )

    def _namesakes(self, row: RosterRow, reordered: bool) -> list[Account]:
        bearers = [*self._bearers.get((_spelling(row.name, reordered), reordered), ())]
        if (called := self._accounts.get(row.account)) and called not in self._lines:
            # After `user rename`, an account's name need not be its holder's.
            literal = row.name == called.name
            fits = literal or (row.named and alike(row.name, called.full_name))
            # Staff who came from no roster share only a name with a student who has an id.
            unlisted = not called.full_name and (called.role == "author" or not row.ids)
            if (fits or unlisted) and not row.ids and (literal or not self._ids[called]):
                return [called]
            if (fits or unlisted) and called not in bearers:
                bearers.append(called)
        return [a for a in bearers if a not in self._lines and not self._compare(row, a)[1]]

    def _compare(self, row: RosterRow, account: Account) -> tuple[set[str], set[str]]:
        """The kinds of id on which they agree, and those on which they differ."""
        keys, kinds = {e.key for e in self._ids[account]}, {e.kind for e in self._ids[account]}
        agreed = {each.kind for each in row.ids if each.key in keys}
        return agreed, {each.kind for each in row.ids if each.kind in kinds} - agreed

    def _is_contradicted(self, row: RosterRow, account: Account) -> bool:
        """By a more lasting id. Under the very same name, that id has been corrected."""
        agreed, differing = self._compare(row, account)
        outranked = any(rank(kind) < min(map(rank, agreed)) for kind in differing)
        return outranked and _spelling(row.name) != _spelling(account.full_name or account.name)

    def _is_confirmed(self, row: RosterRow, account: Account) -> bool:
        """A number alone may be somebody else's in another system, or in another school's list."""
        agreed = self._compare(row, account)[0]
        keys = {each.key[0] for each in row.ids if each.kind in agreed}
        return bool(
            len(agreed) > 1
            or keys & {Kind.EMAIL, Kind.CANVAS, Kind.GITHUB}
            or self._roster.ids_chosen
            or (self._roster.system and self._same_source(row, [account]))
            or alike(row.name, account.full_name or account.name)
        )

    def _same_source(self, row: RosterRow, accounts: Sequence[Account]) -> list[Account]:
        """Those with one of the row's ids from the same system, and none that differs."""
        return [
            each
            for each in accounts
            if {*row.ids} & {*self._ids[each]} and not self._compare(row, each)[1]
        ]


def _names(accounts: Sequence[Account]) -> str:
    return some([account.name for account in accounts], 5)
