"""ArenaService over gRPC: every call passes the same gate, and fails in the same way."""

import logging
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from unoarena._core.messages import to_fields
from unoarena._core.text import MAX_FILE_BYTES
from unoarena.errors import InvalidInputError, LimitError, PermissionDeniedError, UnoArenaError
from unoarena.v1 import arena_pb2 as pb
from unoarena_server.accounts.tokens import Caller
from unoarena_server.api import (  # noqa: F401 (they register)
    accounts,
    bots,
    results,
    rosters,
    similarity,
    tournaments,
)
from unoarena_server.api.calls import HANDLERS, Call
from unoarena_server.api.gate import Context, Gate, refuse
from unoarena_server.runtime.settings import Settings

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 4 << 20
"""In any request but an upload."""
MAX_TEXT = 1000
"""Characters in any text of a request but a tournament file."""

_SERVICE = pb.DESCRIPTOR.services_by_name["ArenaService"]


def handler(gate: Gate, settings: Settings, server: str) -> grpc.GenericRpcHandler:
    def method(name: str) -> "grpc.RpcMethodHandler[Any, Any]":
        role, handle = HANDLERS[name]
        request_type, response_type = (getattr(pb, name + end) for end in ("Request", "Response"))

        def respond(caller: Caller, data: bytes) -> bytes:
            call = Call(caller, gate.database, settings, server)
            reply = handle(call, _parse(request_type, data))
            fields = {key: to_fields(value) for key, value in reply.items()}
            return bytes(response_type(**fields).SerializeToString())

        # Requests arrive as bytes, so that only a known caller's are parsed, and off the loop.
        async def serve(data: bytes, context: Context) -> bytes:
            try:
                caller = await gate.admit(context)
                _check_role(caller, role)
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


def _check_role(caller: Caller, role: str) -> None:
    if not caller.at_least(role):
        who = f"{caller.name} is an {caller.role}" if caller.name else "it can only play"
        raise PermissionDeniedError(f"This needs an {role}'s token, and {who}.")


def _parse(kind: type[Message], data: bytes) -> Message:
    if len(data) > MAX_REQUEST_BYTES and kind is not pb.SubmitBotRequest:
        raise LimitError(
            f"The request has {len(data):,} bytes; the limit is {MAX_REQUEST_BYTES:,}."
        )
    try:
        request = kind.FromString(data)
    except DecodeError:
        raise InvalidInputError(f"The request is not a {kind.__name__} message.") from None
    _check_texts(request)
    return request


def _check_texts(request: Message) -> None:
    for field, value in request.ListFields():
        if field.type != field.TYPE_STRING:
            continue
        for text in value if field.is_repeated else [value]:
            limit = MAX_FILE_BYTES if field.name == "file" else MAX_TEXT
            if len(text) > limit:
                raise LimitError(
                    f"The {field.name} has {len(text):,} characters; the limit is {limit:,}."
                )
            if "\0" in text:
                raise InvalidInputError(f"The {field.name} holds a NUL character. Remove it.")
