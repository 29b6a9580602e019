"""Erasing a person or a team. Their games stay, under a name that reveals nobody."""

from itertools import count

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import UNFINISHED, VersionState
from unoarena._core.text import some
from unoarena.errors import ConflictError
from unoarena_server.accounts import audit, tokens, users
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.people.renaming import ACCOUNT_ACTIONS, change_names
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    UNLISTED,
    Account,
    AuditEntry,
    Bot,
    Entrant,
    Extension,
    Match,
    Output,
    Player,
    Standings,
    Strike,
    Token,
    Tournament,
    TournamentKind,
    Upload,
    Version,
)
from unoarena_server.tournaments.lifecycle import control, sittings
from unoarena_server.tournaments.lifecycle.lookup import spec_of


def remove(session: Session, caller: Caller, account: Account) -> str:
    """Return what stands for it in results, or nothing if it had no bot."""
    if account.id == caller.account:
        raise ConflictError("That would lock you out. Ask another admin to remove your account.")
    bots = session.scalars(select(Bot).filter_by(owner_id=account.id).order_by(Bot.id)).all()
    versions = session.scalars(select(Version.id).join(Bot).filter_by(owner_id=account.id)).all()
    _stop_playing(session, account, list(versions))
    sittings.forget(session, sittings.Sitter.of_account(account.id))
    tokens.revoke_all(session, account.id)
    _erase_code(session, list(versions))
    session.execute(delete(Extension).filter_by(account_id=account.id))
    session.execute(update(Account).filter_by(team_id=account.id).values(team_id=None))
    about_them = AuditEntry.action.in_(ACCOUNT_ACTIONS), AuditEntry.subject == account.name
    session.execute(update(AuditEntry).where(*about_them).values(detail=""))

    names = (f"removed-{number}" for number in count(account.id))
    placeholder = next(name for name in names if not users.lookup(session, name))
    change_names(session, account, placeholder, {b: f"bot-{at}" for at, b in enumerate(bots, 1)})
    audit.record(session, caller, "remove-user", placeholder)
    for bot in bots:
        registry.retire(session, bot)
    account.full_name = account.request_id = ""
    account.groups, account.details, account.identifiers, account.team_id = [], [], [], None
    account.removed = account.revoked = True
    return placeholder if bots else ""


def _stop_playing(session: Session, account: Account, versions: list[int]) -> None:
    entered = select(Entrant.tournament_id).where(among(Entrant.version_id, versions))
    unfinished = select(Tournament).where(Tournament.state.in_(UNFINISHED))
    playing = unfinished.where(
        Tournament.kind == TournamentKind.TOURNAMENT,
        Tournament.started_at.is_not(None),
        Tournament.id.in_(entered.where(~Entrant.disqualified)),
    )
    if names := [each.name for each in session.scalars(playing)]:
        raise ConflictError(
            f"{account.name} has a bot in {some(names)}, and others' results there rest on its "
            "games. Wait for the end, or first run: unoarena tournament disqualify NAME BOT"
        )
    for each in session.scalars(unfinished.where(Tournament.kind.in_(UNLISTED))).all():
        if any(bot.startswith(f"{account.name}/") for bot in spec_of(each).bots):
            control.call_off(session, each)
    own = select(Player.match_id).where(among(Player.version_id, versions))
    control.cancel_matches(session, Match.id.in_(own))


def _erase_code(session: Session, versions: list[int]) -> None:
    """With what may quote it or name its author: output, tracebacks, and versions' own labels."""
    for table in (Upload, Output, Token):
        session.execute(delete(table).where(among(table.version_id, versions)))
    session.execute(update(Strike).where(among(Strike.version_id, versions)).values(detail=""))
    erased = update(Version).where(among(Version.id, versions))
    session.execute(erased.values(state=VersionState.REMOVED, verdict="", fingerprint=""))
    entered = select(Entrant.tournament_id).where(among(Entrant.version_id, versions))
    names = set(session.scalars(select(Bot.name).join(Version).where(among(Version.id, versions))))
    for stored in session.scalars(select(Standings).where(Standings.tournament_id.in_(entered))):
        stored.rows = [
            row | {"fingerprint": ""} if row["bot"] in names else row for row in stored.rows
        ]
