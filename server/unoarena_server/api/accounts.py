"""Calls on accounts, tokens and the audit trail."""

from sqlalchemy import func, select

from unoarena import records
from unoarena._text import printable
from unoarena.errors import ConflictError, LimitError, PermissionDeniedError
from unoarena.v1 import arena_pb2 as pb
from unoarena_server.api.calls import Call, Reply, handles, page, page_size, page_start
from unoarena_server.mistakes import refuse
from unoarena_server.names import account_name, check_name
from unoarena_server.roster import read_roster
from unoarena_server.store import accounts, audit, tokens
from unoarena_server.store.accounts import to_record
from unoarena_server.store.models import Account, AuditEntry

MAX_QUOTA = 10_000


@handles("GetCaller", "author")
def get_caller(call: Call, _: pb.GetCallerRequest) -> Reply:
    with call.database.read() as session:
        account = to_record(session.get_one(Account, call.caller.account))
    return {"account": account, "upload_limit": call.settings.upload_limit}


@handles("CreateAccount", "organiser")
def create_account(call: Call, request: pb.CreateAccountRequest) -> Reply:
    name, role = account_name(request.name), accounts.check_role(request.role or "author")
    group = check_name(request.group, "group") if request.group.strip() else ""
    accounts.check_may_manage(call.caller, role)
    with call.database.write() as session:
        account = accounts.lookup(session, name)
        if account is None or not _is_retry(call, account, request.request_id):
            account = accounts.add(session, name, role, group, _marked(call, request.request_id))
            account.full_name = printable(request.name.strip())
            audit.record(session, call.caller, "add-user", name, role)
        accounts.check_may_manage(call.caller, account.role)
        token = accounts.renew(session, account)
        return {"account": to_record(account), "token": token, "server": call.server}


def _marked(call: Call, request_id: str) -> str:
    return f"{call.caller.account} {request_id}" if request_id else ""


def _is_retry(call: Call, account: Account, request_id: str) -> bool:
    return bool(request_id) and account.request_id == _marked(call, request_id)


@handles("ImportRoster", "organiser")
def import_roster(call: Call, request: pb.ImportRosterRequest) -> Reply:
    rows = read_roster(request.roster)
    created, issued, updated = [], [], 0
    with call.database.write() as session:
        known = {account.name: account for account in session.scalars(select(Account))}
        staff = [
            row for row in rows if row.account in known and known[row.account].role != "author"
        ]
        if not call.caller.at_least("admin"):
            refuse("The roster", [f"Line {r.line}: {r.account} is not an author." for r in staff])
        for row in rows:
            account = known.get(row.account)
            is_new = account is None or _is_retry(call, account, request.request_id)
            marked = _marked(call, request.request_id)
            account = account or accounts.add(session, row.account, "author", request_id=marked)
            # A column that this roster lacks is kept from the one before.
            details = [list(pair) for pair in (dict(account.details) | row.details).items()]
            described = (row.name, row.group or account.group_name, details)
            changed = described != (account.full_name, account.group_name, account.details)
            account.full_name, account.group_name, account.details = described
            if is_new:
                accounts.check_may_manage(call.caller, account.role)
                created.append(to_record(account))
                issued.append(accounts.renew(session, account))
            elif changed:
                updated += 1
        if created or updated:
            counts = f"{len(created)} created, {updated} updated"
            audit.record(session, call.caller, "import-roster", "roster", counts)
    unchanged = len(rows) - len(created) - updated
    counted = {"updated": updated, "unchanged": unchanged}
    return {"created": created, "tokens": issued, "server": call.server, **counted}


@handles("ListAccounts", "organiser")
def list_accounts(call: Call, request: pb.ListAccountsRequest) -> Reply:
    size, (start,) = page_size(request), page_start(request)
    with call.database.read() as session:
        rows = session.scalars(select(Account).order_by(Account.name).offset(start).limit(size))
        return page("accounts", [to_record(row) for row in rows], size, start + size)


@handles("UpdateAccount", "organiser")
def update_account(call: Call, request: pb.UpdateAccountRequest) -> Reply:
    with call.database.write() as session:
        account = accounts.find(session, request.name)
        accounts.check_may_manage(call.caller, account.role)
        if request.HasField("role") and (role := accounts.check_role(request.role)) != account.role:
            if not call.caller.at_least("admin"):
                raise PermissionDeniedError("Only an admin may change a role.")
            admins = session.scalar(select(func.count()).where(Account.role == "admin"))
            if account.role == "admin" and admins == 1:
                raise ConflictError(f"{account.name} is the only admin. Make another one first.")
            account.role = role
            audit.record(session, call.caller, "set-role", account.name, role)
        for field, quota in request.ListFields():
            if field.name in ("max_bots", "max_uploads"):
                if quota > MAX_QUOTA:
                    raise LimitError(f"A quota is {MAX_QUOTA:,} at most.")
                setattr(account, field.name, quota)
                audit.record(
                    session, call.caller, "set-quota", account.name, f"{field.name} {quota}"
                )
        return {"account": to_record(account)}


@handles("RenewToken", "author")
def renew_token(call: Call, request: pb.RenewTokenRequest) -> Reply:
    name = account_name(request.name) if request.name else call.caller.name
    if name != call.caller.name:
        accounts.check_may_manage(call.caller, "author")
    with call.database.write() as session:
        account = accounts.find(session, name)
        if name != call.caller.name:
            accounts.check_may_manage(call.caller, account.role)
        audit.record(session, call.caller, "renew-token", account.name)
        token = accounts.renew(session, account)
        return {"account": to_record(account), "token": token, "server": call.server}


@handles("RevokeTokens", "organiser")
def revoke_tokens(call: Call, request: pb.RevokeTokensRequest) -> Reply:
    with call.database.write() as session:
        account = accounts.find(session, request.name)
        accounts.check_may_manage(call.caller, account.role)
        tokens.revoke_all(session, account.id)
        audit.record(session, call.caller, "revoke-tokens", account.name)
    return {}


@handles("ListAuditEntries", "organiser")
def list_audit_entries(call: Call, request: pb.ListAuditEntriesRequest) -> Reply:
    size, (after,) = page_size(request), page_start(request)
    query = select(AuditEntry).where(AuditEntry.id > after).order_by(AuditEntry.id).limit(size)
    if request.subject:
        query = query.where(func.lower(AuditEntry.subject) == func.lower(request.subject))
    with call.database.read() as session:
        rows = list(session.scalars(query))
    entries = [
        records.AuditEntry(
            time=row.time,
            account=row.account,
            action=row.action,
            subject=row.subject,
            detail=row.detail,
        )
        for row in rows
    ]
    return page("entries", entries, size, rows[-1].id if rows else 0)
