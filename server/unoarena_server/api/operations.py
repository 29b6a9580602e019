"""The arena's operations, and the one check of who may do what. The API and the site call these."""

from google.protobuf.message import Message

from unoarena._core.text import MAX_FILE_BYTES
from unoarena.errors import InvalidInputError, LimitError, PermissionDeniedError
from unoarena_server.accounts.tokens import Caller
from unoarena_server.api import (  # noqa: F401 (they register)
    accounts,
    bots,
    results,
    rosters,
    similarity,
    tournaments,
)
from unoarena_server.api.calls import HANDLERS, Call, Reply

MAX_TEXT = 1000
"""Characters in any text of a request but a tournament file."""


def check_role(caller: Caller, method: str) -> None:
    role, _ = HANDLERS[method]
    if not caller.at_least(role):
        who = f"{caller.name} is an {caller.role}" if caller.name else "it can only play"
        raise PermissionDeniedError(f"This needs an {role}'s token, and {who}.")


def perform(call: Call, method: str, request: Message) -> Reply:
    check_role(call.caller, method)
    _check_texts(request)
    return HANDLERS[method][1](call, request)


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
