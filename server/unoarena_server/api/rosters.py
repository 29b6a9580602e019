"""The call that imports a roster."""

from unoarena.v1 import arena_pb2 as pb
from unoarena_server.accounts.rosters.columns import Choices
from unoarena_server.accounts.rosters.enrolment import enrol
from unoarena_server.accounts.rosters.reading import read_roster
from unoarena_server.accounts.users import to_record
from unoarena_server.api.calls import Call, Reply, handles


@handles("ImportRoster", "organiser")
def import_roster(call: Call, request: pb.ImportRosterRequest) -> Reply:
    choices = Choices(
        request.name_columns, request.id_column, request.group_columns, request.team_column
    )
    roster = read_roster(request.roster, choices)
    key = call.request_key(request.request_id)
    # A dry run does all that an import does and then undoes it, so the two cannot disagree.
    with call.database.write() as session, session.begin_nested() as attempt:
        done = enrol(session, call.caller, roster, key, anonymous=request.anonymous)
        created = [to_record(account) for account in done.created]
        updated = [account.name for account in done.updated]
        would_be = [to_record(account) for account in done.updated if request.dry_run]
        if request.dry_run:
            attempt.rollback()
    return {
        "created": created,
        "tokens": [] if request.dry_run else done.tokens,
        "updated": updated,
        "would_be": would_be,
        "unchanged": done.unchanged,
        **call.addresses,
        "skipped": done.skipped,
        "layout": roster.layout,
    }
