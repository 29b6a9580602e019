"""Between records and the messages that have the same fields."""

import dataclasses
from datetime import UTC
from typing import Any, TypeVar

from google.protobuf.message import Message

from unoarena import records

R = TypeVar("R")


def to_record(kind: type[R], message: Message) -> R:
    fields = message.DESCRIPTOR.fields
    return kind(**{field.name: _value(message, field) for field in fields})


def _value(message: Any, field: Any) -> object:
    value = getattr(message, field.name)
    if field.has_presence and not message.HasField(field.name):
        return None
    if field.message_type is None:
        return tuple(value) if field.is_repeated else value
    if field.message_type.name == "Timestamp":
        if field.is_repeated:
            return tuple(each.ToDatetime(UTC) for each in value)
        return value.ToDatetime(UTC)
    kind = getattr(records, field.message_type.name)
    return (
        tuple(to_record(kind, each) for each in value)
        if field.is_repeated
        else to_record(kind, value)
    )


def to_fields(record: Any) -> Any:
    """A record as plain values, which a message takes wherever it takes a submessage."""
    if isinstance(record, tuple | list):
        return [to_fields(item) for item in record]
    if dataclasses.is_dataclass(record):
        return {name: to_fields(value) for name, value in vars(record).items()}
    return record
