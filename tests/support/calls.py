"""The API as a client in another language meets it, with nothing of the SDK in between."""

import grpc

from unoarena.v1 import arena_pb2 as pb

METHODS = pb.DESCRIPTOR.services_by_name["ArenaService"].methods


def channel(arena):
    return grpc.insecure_channel(arena.endpoints["grpc"], [("grpc.enable_http_proxy", 0)])


def call(arena, method, token, /, **fields):
    request, response = (getattr(pb, method + end) for end in ("Request", "Response"))
    metadata = [("authorization", f"Bearer {token}")] if token else []
    with channel(arena) as plain:
        ask = plain.unary_unary(
            f"/unoarena.v1.ArenaService/{method}", request.SerializeToString, response.FromString
        )
        return ask(request(**fields), metadata=metadata, timeout=60)
