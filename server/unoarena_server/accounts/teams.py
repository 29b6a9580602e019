"""Teams: accounts that own bots for their members."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from unoarena.errors import ConflictError
from unoarena_server.accounts import audit, users
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.ladders import wake_ladders
from unoarena_server.store.models import Account
from unoarena_server.validation.names import account_name


def join(session: Session, caller: Caller, account: Account, team_name: str) -> None:
    """Move a person to a team, which is made if it is new. An empty name is no team."""
    users.check_is_a_person(account)
    team = _find_or_add(session, account_name(team_name)) if team_name.strip() else None
    if account.team_id != (team and team.id):
        account.team_id = team.id if team else None
        audit.record(session, caller, "set-team", account.name, team.name if team else "")
        wake_ladders(session)


def _find_or_add(session: Session, name: str) -> Account:
    team = users.lookup(session, name) or users.add(session, name, users.TEAM)
    if team.role != users.TEAM or team.removed:
        raise ConflictError(f"{name} is the name of an account. Give the team another name.")
    return team


class Directory:
    """Every account, with who is in which team."""

    def __init__(self, session: Session) -> None:
        listed = select(Account).where(~Account.removed).order_by(Account.name)
        light = listed.options(defer(Account.details), defer(Account.identifiers))
        self.accounts = {each.id: each for each in session.scalars(light)}
        self._members: dict[int, list[Account]] = defaultdict(list)
        for each in self.accounts.values():
            if each.team_id:
                self._members[each.team_id].append(each)

    def people(self, owner: int | None) -> list[Account]:
        """A team's members, or else the one person."""
        account = self.accounts.get(owner or 0)
        if account is None:
            return []
        return self._members[account.id] if account.role == users.TEAM else [account]

    def is_active(self, owner: int) -> bool:
        return any(not person.revoked for person in self.people(owner))

    def team_or_self(self, owner: int) -> int:
        return (owner in self.accounts and self.accounts[owner].team_id) or owner

    def groups(self, owners: Iterable[int]) -> set[str]:
        """A team is in its members' groups, besides its own."""
        named = (self.accounts[each] for each in owners if each in self.accounts)
        return {g for each in named for a in (each, *self.people(each.id)) for g in a.groups}
