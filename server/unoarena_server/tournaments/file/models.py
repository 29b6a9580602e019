"""The keys of a tournament file, with their types, ranges and defaults."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
)
from pydantic.json_schema import GenerateJsonSchema

from unoarena_server.tournaments.file import values
from unoarena_server.tournaments.file.values import Entrants
from unoarena_server.tournaments.spec import Format, Ranking

Scoring = Literal["round", "points", "low-score"]
_Names = list[str] | str


def _one_of(what: str, choices: object) -> BeforeValidator:
    return BeforeValidator(partial(values.choice, what=what, choices=get_args(choices)))


Flag = Annotated[bool, values.FLAG]
Bots = Annotated[tuple[str, ...], PlainValidator(values.bot_list, _Names)]


class _StageKeys(BaseModel):
    """At the top of a file with one stage, or under each [[stages]]."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    format: Annotated[Format, _one_of("format", Format)] = "round-robin"
    """How the bots are paired."""
    games: Annotated[int, *values.whole(1)] | None = None
    """In each match. Set it at the top, or in every stage. A ladder needs none."""
    groups: Annotated[int, *values.whole(1, 500)] = 1
    """Split a round-robin into this many groups."""
    challengers: Bots = ()
    """The bots that meet the field in a gauntlet. Unless set, the first entrant."""
    legs: Annotated[int, *values.whole(1, 100)] | None = None
    """How many times a Swiss stage is paired."""
    tables: Annotated[int, *values.whole(1, 1000)] | None = None
    """The most tables that each bot plays in a round-robin or a gauntlet."""
    advance: Annotated[int, *values.whole(1, 1000)] | None = None
    """How many go on to the next stage. Unless set, everybody."""
    seeding: Annotated[str, BeforeValidator(values.seeding)] = "rating"
    """What gives the first stage its seeds: "rating", "listed" or "tournament:NAME"."""


class StageTable(_StageKeys):
    """One format, played by the entrants who have come this far."""

    name: Annotated[str, BeforeValidator(partial(values.title, what="stage"))] | None = None
    """Unless set, the format's name."""


class TournamentFile(_StageKeys):
    """A tournament of UNO Arena."""

    name: Annotated[str, BeforeValidator(partial(values.title, what="tournament"))] = Field(
        examples=["friday"]
    )
    """Letters, digits, "-", "_" and "."."""
    variants: Annotated[tuple[str, ...], PlainValidator(values.variant_list, _Names)] = Field(
        examples=[["wilderness"]]
    )
    """Editions, or variant files beside this one. Each table plays a match of each."""
    entrants: Annotated[
        Entrants, PlainValidator(values.entrants, _Names | dict[str, str | int])
    ] = Field(examples=[["random", "greedy"]])
    """A list of bots, "all", or "group:NAME"."""
    yardsticks: Bots = ()
    """House bots that play but take no place."""
    one_per_author: Flag = False
    """Enter only the bot that each author last submitted, connected or chose."""
    hosted_only: Flag = False
    """Enter uploads only."""
    forbid_house_imports: Flag = False
    """Enter no upload that imports the house bots."""
    precision: Annotated[float, *values.number(1, 200)] = 15.0
    """The half-width in Elo that a ladder brings each version's 95% interval to."""
    daily_games: Annotated[int, *values.whole(100, 100_000_000)] = 50_000
    """The most games that a ladder plays in 24 hours to place one author's versions."""
    timezone: Annotated[str, BeforeValidator(values.zone_name)] | None = None
    """For local times and the schedule, such as "Europe/Berlin"."""
    entry_deadline: Annotated[datetime, values.AS_TEXT] | None = None
    """A version that comes later is not entered."""
    starts_at: Annotated[datetime, values.AS_TEXT] | None = None
    """Unless set, it starts at the deadline, or else at once."""
    schedule: Annotated[str, BeforeValidator(values.schedule)] | None = None
    """A cron line, such as "0 18 * * fri". It makes the tournament a series."""
    seats: Annotated[int, *values.whole(2, 10)] = 2
    """How many bots sit at each table."""
    scoring: Annotated[Scoring, _one_of("scoring", Scoring)] = "round"
    """How a game is won."""
    target: Annotated[int, *values.whole(1, 2000)] = 500
    """The score that ends a game of "points" or "low-score"."""
    move_time: Annotated[float, *values.duration("1ms", "60s")] = 1.0
    """The most that one decision may take, such as "1s"."""
    mean_time: Annotated[float, *values.duration("0s", "60s")] = 0.1
    """The most that decisions may take on average, such as "100ms"."""
    show_up_time: Annotated[float, *values.duration("0s", "7d")] = 300.0
    """How long a bot may keep a match waiting before it is a walkover, such as "5m"."""
    rated: Flag = True
    """Whether its games count towards Elo."""
    ranking: Annotated[Ranking, _one_of("ranking", Ranking)] = "wins"
    """What places go by: wins, or wins with the luck of the cards taken out."""
    # Each is validated by itself, so that a mistake in one hides none in the others.
    stages: Annotated[
        Sequence[dict[str, Any]], PlainValidator(values.stage_list, list[StageTable])
    ] = ()
    """Formats that follow one another."""

    @field_validator("entry_deadline", "starts_at", mode="before")
    @classmethod
    def _in_utc(cls, value: object, info: ValidationInfo) -> datetime:
        # A wrong time zone is missing here, and is reported by itself.
        zone = info.data.get("timezone", "UTC")
        return values.moment(value, ZoneInfo(zone) if zone else None)


STAGE_KEYS = _StageKeys.model_fields.keys()


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and a key's title would only repeat its name."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        if schema.get("default") in (None, ()):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    """For editors. It has each key's usual spelling; a file may use others too."""
    schema = TournamentFile.model_json_schema(schema_generator=_ForToml)
    return {"$schema": _ForToml.schema_dialect, **schema}
