"""The call that compares a tournament's uploads."""

from unoarena.v1 import arena_pb2 as pb
from unoarena_server.api.calls import Call, Reply, handles


@handles("CheckSimilarity", "organiser")
def check_similarity(call: Call, request: pb.CheckSimilarityRequest) -> Reply:
    # It brings NumPy, which few of the processes that take calls ever need.
    from unoarena_server.similarity import report

    found = report.check(call.database, request.tournament, request.handouts, retry=request.retry)
    return {"similarity": found}
