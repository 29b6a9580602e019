"""The call that imports a roster."""

from unoarena.v1 import arena_pb2 as pb
from unoarena_server.accounts.enrolment import enrol
from unoarena_server.accounts.roster import read_roster
from unoarena_server.accounts.users import to_record
from unoarena_server.api.calls import Call, Reply, handles


@handles("ImportRoster", "organiser")
def import_roster(call: Call, request: pb.ImportRosterRequest) -> Reply:
    rows = read_roster(request.roster)
    with call.database.write() as session:
        done = enrol(session, call.caller, rows, call.request_key(request.request_id))
    return {
        "created": [to_record(account) for account in done.created],
        "tokens": done.tokens,
        "updated": done.updated,
        "unchanged": len(rows) - len(done.created) - len(done.updated),
        "server": call.server,
    }
