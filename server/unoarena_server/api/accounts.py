"""Calls on accounts, tokens and the audit trail."""

from sqlalchemy import select

from unoarena import records
from unoarena._core.text import printable
from unoarena.errors import ConflictError, LimitError
from unoarena.v1 import arena_pb2 as pb
from unoarena_server.accounts import audit, teams, users
from unoarena_server.accounts.users import to_record
from unoarena_server.api.calls import Call, Reply, handles, page, page_size, page_start
from unoarena_server.people import removal, renaming
from unoarena_server.runtime import processes
from unoarena_server.store.models import Account, AuditEntry
from unoarena_server.validation.names import account_name, check_name


def _group(text: str) -> str:
    return check_name(text, "group") if text.strip() else ""


@handles("GetCaller", "author")
def get_caller(call: Call, _: pb.GetCallerRequest) -> Reply:
    with call.database.read() as session:
        account = to_record(session.get_one(Account, call.caller.account))
        site = call.settings.site_url or processes.site_address(session)
    return {"account": account, "upload_limit": call.settings.upload_limit, "site": site}


@handles("CreateAccount", "organiser")
def create_account(call: Call, request: pb.CreateAccountRequest) -> Reply:
    name, role = account_name(request.name), users.check_role(request.role or "author")
    group = _group(request.group)
    users.check_may_manage(call.caller, role)
    key = call.request_key(request.request_id)
    with call.database.write() as session:
        account = users.lookup(session, name)
        if account is None or not key or account.request_id != key:
            account = users.add(session, name, role, group, key)
            account.full_name = printable(request.name.strip())
            audit.record(session, call.caller, "add-user", name, role)
        users.check_may_manage(call.caller, account.role)
        token = users.renew(session, account)
        return {"account": to_record(account), "token": token, **call.addresses}


@handles("ListAccounts", "organiser")
def list_accounts(call: Call, request: pb.ListAccountsRequest) -> Reply:
    size, (start,) = page_size(request), page_start(request)
    with call.database.read() as session:
        listed = select(Account).where(~Account.removed).order_by(Account.name)
        rows = session.scalars(listed.offset(start).limit(size)).all()
        return page("accounts", [to_record(row) for row in rows], size, start + size)


@handles("UpdateAccount", "organiser")
def update_account(call: Call, request: pb.UpdateAccountRequest) -> Reply:
    with call.database.write() as session:
        account = users.find(session, request.name)
        users.check_may_manage(call.caller, account.role)
        if request.HasField("role"):
            users.set_role(session, call.caller, account, users.check_role(request.role))
        if request.HasField("group") or request.add_groups:
            kept = [request.group] if request.HasField("group") else account.groups
            users.set_groups(session, call.caller, account, [*kept, *request.add_groups])
        if request.HasField("team"):
            teams.join(session, call.caller, account, request.team)
        for field, quota in request.ListFields():
            if most := users.MAX_QUOTAS.get(field.name):
                if quota > most:
                    raise LimitError(f"A quota is {most:,} at most.")
                setattr(account, field.name, quota)
                detail = f"{field.name} {quota}"
                audit.record(session, call.caller, "set-quota", account.name, detail)
        return {"account": to_record(account)}


@handles("RenameAccount", "organiser")
def rename_account(call: Call, request: pb.RenameAccountRequest) -> Reply:
    with call.database.write() as session:
        account = users.find(session, request.name)
        users.check_may_manage(call.caller, account.role)
        renaming.rename(session, call.caller, account, request.new_name)
        return {"account": to_record(account)}


@handles("RemoveAccount", "organiser")
def remove_account(call: Call, request: pb.RemoveAccountRequest) -> Reply:
    with call.database.write() as session:
        account = users.find(session, request.name)
        users.check_may_manage(call.caller, account.role)
        return {"placeholder": removal.remove(session, call.caller, account)}


@handles("RenewToken", "author")
def renew_token(call: Call, request: pb.RenewTokenRequest) -> Reply:
    name = account_name(request.name) if request.name else call.caller.name
    if name != call.caller.name:
        users.check_may_manage(call.caller, "author")
    with call.database.write() as session:
        account = users.find(session, name)
        if name != call.caller.name:
            users.check_may_manage(call.caller, account.role)
        audit.record(session, call.caller, "renew-token", account.name)
        token = users.renew(session, account)
        return {"account": to_record(account), "token": token, **call.addresses}


@handles("RevokeTokens", "organiser")
def revoke_tokens(call: Call, request: pb.RevokeTokensRequest) -> Reply:
    with call.database.write() as session:
        account = users.find(session, request.name)
        users.check_may_manage(call.caller, account.role)
        if account.id == call.caller.account:
            raise ConflictError(
                "That would lock you out. To replace your own token, run: unoarena user renew"
            )
        users.revoke(session, account)
        audit.record(session, call.caller, "revoke-tokens", account.name)
    return {}


@handles("ListAuditEntries", "organiser")
def list_audit_entries(call: Call, request: pb.ListAuditEntriesRequest) -> Reply:
    size, (after,) = page_size(request), page_start(request)
    query = select(AuditEntry).where(AuditEntry.id > after).order_by(AuditEntry.id).limit(size)
    if request.subject:
        query = query.where(audit.concerning(request.subject))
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
