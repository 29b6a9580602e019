"""Column types that turn what both databases can hold into Python's types."""

from dataclasses import asdict
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, DateTime, Dialect, Text, TypeDecorator

from unoarena_server.store.offers import Offer
from unoarena_server.store.reasons import Stop, Wait


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops time zones, so both databases hold UTC without one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class EnumText(TypeDecorator[StrEnum]):
    """Plain text, so that a new member needs no migration."""

    impl = Text
    cache_ok = True

    def __init__(self, enum: type[StrEnum]) -> None:
        super().__init__()
        self.enum = enum

    def process_bind_param(self, value: StrEnum | None, dialect: Dialect) -> str | None:
        return None if value is None else self.enum(value).value

    def process_result_value(self, value: str | None, dialect: Dialect) -> StrEnum | None:
        return None if value is None else self.enum(value)


class OfferJson(TypeDecorator[Offer]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Offer | None, dialect: Dialect) -> object:
        return value and asdict(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Offer | None:
        return value and Offer.from_json(value)


class ReasonJson(TypeDecorator[Wait | Stop]):
    impl = JSON
    cache_ok = True

    def __init__(self, record: type[Any], enum: type[StrEnum]) -> None:
        super().__init__(none_as_null=True)
        self.record, self.enum = record, enum

    def process_bind_param(self, value: Wait | Stop | None, dialect: Dialect) -> object:
        return value and asdict(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return value and self.record(**value | {"reason": self.enum(value["reason"])})
