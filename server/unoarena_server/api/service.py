"""ArenaService over gRPC: every call passes the same gate, and fails in the same way."""

import logging
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from unoarena._core.messages import to_fields
from unoarena.errors import InvalidInputError, LimitError, UnoArenaError
from unoarena.v1 import arena_pb2 as pb
from unoarena_server.accounts.tokens import Caller
from unoarena_server.api import operations
from unoarena_server.api.calls import Call
from unoarena_server.api.gate import Context, Gate, refuse
from unoarena_server.runtime.settings import Settings

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 4 << 20
"""In any request but an upload."""

_SERVICE = pb.DESCRIPTOR.services_by_name["ArenaService"]


def handler(gate: Gate, settings: Settings, server: str) -> grpc.GenericRpcHandler:
    def method(name: str) -> "grpc.RpcMethodHandler[Any, Any]":
        request_type, response_type = (getattr(pb, name + end) for end in ("Request", "Response"))

        def respond(caller: Caller, data: bytes) -> bytes:
            call = Call(caller, gate.database, settings, server)
            reply = operations.perform(call, name, _parse(request_type, data))
            fields = {key: to_fields(value) for key, value in reply.items()}
            return bytes(response_type(**fields).SerializeToString())

        # Requests arrive as bytes, so that only a known caller's are parsed, and off the loop.
        async def serve(data: bytes, context: Context) -> bytes:
            try:
                caller = await gate.admit(context)
                operations.check_role(caller, name)
                async with gate.turn(caller):
                    return await gate.run(respond, caller, data)
            except UnoArenaError as error:
                await refuse(context, error)
            except Exception:
                log.exception("%s failed", name)
                await refuse(context, UnoArenaError("The arena failed. Its log has the details."))

        return grpc.unary_unary_rpc_method_handler(serve)

    methods = {each.name: method(each.name) for each in _SERVICE.methods}
    return grpc.method_handlers_generic_handler(_SERVICE.full_name, methods)


def _parse(kind: type[Message], data: bytes) -> Message:
    if len(data) > MAX_REQUEST_BYTES and kind is not pb.SubmitBotRequest:
        raise LimitError(
            f"The request has {len(data):,} bytes; the limit is {MAX_REQUEST_BYTES:,}."
        )
    try:
        return kind.FromString(data)
    except DecodeError:
        raise InvalidInputError(f"The request is not a {kind.__name__} message.") from None
