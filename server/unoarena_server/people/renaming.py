"""Giving an account a new name, everywhere that the old one is stored."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import exists, func, or_, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState
from unoarena.errors import ConflictError
from unoarena_server.accounts import audit, users
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    Account,
    AuditEntry,
    Bot,
    Entrant,
    FormerName,
    Match,
    Player,
    Standings,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.validation.names import account_name

ACCOUNT_ACTIONS = (
    *("add-user", "rename-user", "renew-token", "revoke-tokens"),
    *("set-group", "set-quota", "set-role", "set-team"),
)
"""Those in the audit trail whose subject is an account."""

_Rewrite = Callable[[str], str]


def rename(session: Session, caller: Caller, account: Account, text: str) -> None:
    old, new = account.name, account_name(text)
    if new == old:
        return
    if users.lookup(session, new):
        raise ConflictError(f"The name {new} is taken. Choose another.")
    if session.scalar(
        select(exists().where(FormerName.name.startswith(f"{new}/", autoescape=True)))
    ):
        raise ConflictError(
            f"The name {new} is still being taken out of old logs. Try again in a minute."
        )
    audit.record(session, caller, "rename-user", old, f"was {old}")
    bots = session.scalars(select(Bot).filter_by(owner_id=account.id))
    change_names(session, account, new, {bot: bot.name.partition("/")[2] for bot in bots})


def change_names(session: Session, account: Account, new: str, bots: Mapping[Bot, str]) -> None:
    """`bots` are all the account's, each with what follows the slash in its new name."""
    old, names = account.name, {bot.name: f"{new}/{short}" for bot, short in bots.items()}
    # A name may hold dots, and one may also end the sentence that it stands in.
    pattern = re.compile(rf"(?<![\w.-]){re.escape(old)}/[^\s@,:;'\"/]+")

    def rewrite(text: str) -> str:
        def renamed(found: re.Match[str]) -> str:
            name = found[0] if found[0] in names else found[0].rstrip(".")
            return names.get(name, name) + found[0][len(name) :]

        return pattern.sub(renamed, text)

    _in_audit_trail(session, old, new, rewrite)
    if bots:
        ids = [bot.id for bot in bots]
        _in_tournaments(session, old, ids, rewrite)
        _in_logs(session, list(bots))
    account.name = new
    for bot in bots:
        bot.name = names[bot.name]
    session.flush()


def _in_audit_trail(session: Session, old: str, new: str, rewrite: _Rewrite) -> None:
    session.flush()
    session.execute(update(AuditEntry).filter_by(account=old).values(account=new))
    mentions = (
        text.contains(old, autoescape=True) for text in (AuditEntry.subject, AuditEntry.detail)
    )
    for entry in session.scalars(select(AuditEntry).where(or_(*mentions))):
        entry.subject, entry.detail = rewrite(entry.subject), rewrite(entry.detail)
        if entry.action in ACCOUNT_ACTIONS and entry.subject == old:
            entry.subject = new
        who, colon, rest = entry.detail.partition(":")
        if entry.action in ("extend", "set-team") and who == old:
            entry.detail = new + colon + rest


def _in_tournaments(session: Session, old: str, bots: Sequence[int], rewrite: _Rewrite) -> None:
    def each(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(rewrite, names))

    entered = select(Entrant.tournament_id).where(among(Entrant.bot_id, bots))
    concerned = or_(
        Tournament.id.in_(entered),
        Tournament.spec.contains(json.dumps(f"{old}/")[:-1], autoescape=True),
        Tournament.note.contains(f"{old}/", autoescape=True),
        Tournament.wait.is_not(None),
        Tournament.stop.is_not(None),
    )
    for row in session.scalars(select(Tournament).where(concerned)).all():
        spec = spec_of(row)
        if row.kind == TournamentKind.TRIAL:
            kind, slash, version = row.name.partition("/")
            row.name = kind + slash + rewrite(version)
        if any(name.startswith(f"{old}/") for name in (*spec.bots, *spec.stages[0].challengers)):
            stages = tuple(replace(s, challengers=each(s.challengers)) for s in spec.stages)
            row.spec = replace(spec, name=row.name, bots=each(spec.bots), stages=stages).to_json()
        row.note = rewrite(row.note)
        row.wait = row.wait and replace(row.wait, names=list(each(row.wait.names)))
        row.stop = row.stop and replace(row.stop, detail=rewrite(row.stop.detail))
    for stored in session.scalars(select(Standings).where(Standings.tournament_id.in_(entered))):
        stored.rows = [{**row, "bot": rewrite(row["bot"])} for row in stored.rows]
        # Standings that are being worked out just now have the old names, and must not be stored.
        row = session.get_one(Tournament, stored.tournament_id)
        is_stale = stored.revision < row.revision
        stored.revision = row.revision + 1
        row.revision = stored.revision + is_stale


def _in_logs(session: Session, bots: Sequence[Bot]) -> None:
    last = session.scalar(select(func.max(Match.id))) or 0
    session.add_all(FormerName(bot_id=bot.id, name=bot.name, last_match=last) for bot in bots)
    # A running match would go on writing the old name. Queued again, it refuses its worker's
    # next commit, and its next lease has the new one.
    own = select(Player.match_id).join(Version).where(among(Version.bot_id, [b.id for b in bots]))
    running = update(Match).where(Match.state == MatchState.RUNNING, Match.id.in_(own))
    session.connection().execute(running.values(state=MatchState.QUEUED, sent_at=None))
