"""What a tournament file says, and the form in which that is stored."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, Self

Format = Literal["round-robin", "gauntlet", "swiss", "knockout", "ladder"]
Ranking = Literal["wins", "luck-adjusted"]

SEEDING_PREFIX = "tournament:"


# Stored tournaments must open for ever: a new field of either class needs a default that means
# what older files meant, and no field may be renamed.
@dataclass(frozen=True, slots=True)
class Stage:
    """One format, played by the entrants who have come this far."""

    name: str
    format: Format
    games: int
    groups: int = 1
    challengers: tuple[str, ...] = ()
    """A gauntlet's challengers; when empty, the top seed."""
    legs: int | None = None
    tables: int | None = None
    advance: int | None = None
    """How many go on to the next stage, over all groups; when None, everybody."""
    seeding: str = "rating"
    """Only the first stage's counts: a later one is seeded by the stage before."""

    @property
    def seeding_tournament(self) -> str | None:
        """The tournament whose standings give the seeds, if one does."""
        named = self.seeding.startswith(SEEDING_PREFIX)
        return self.seeding.removeprefix(SEEDING_PREFIX) if named else None


@dataclass(frozen=True, slots=True)
class TournamentSpec:
    """A checked tournament file. Durations are in seconds and times in UTC."""

    name: str
    variants: tuple[str, ...]
    stages: tuple[Stage, ...]
    games: int
    bots: tuple[str, ...] = ()
    group: str | None = None
    everyone: bool = False
    yardsticks: tuple[str, ...] = ()
    one_per_author: bool = False
    hosted_only: bool = False
    entry_deadline: datetime | None = None
    starts_at: datetime | None = None
    schedule: str | None = None
    timezone: str = "UTC"
    seats: int = 2
    scoring: str = "round"
    target: int = 500
    move_time: float = 1.0
    mean_time: float = 0.1
    show_up_time: float = 300.0
    rated: bool = True
    forbid_house_imports: bool = False
    precision: float = 15.0
    daily_games: int = 50_000
    ranking: Ranking = "wins"

    @property
    def ranks_without_luck(self) -> bool:
        return self.ranking == "luck-adjusted"

    @property
    def is_ladder(self) -> bool:
        return self.stages[0].format == "ladder"

    @property
    def extendable_deadline(self) -> datetime | None:
        return self.entry_deadline or (None if self.is_ladder else self.starts_at)

    def to_json(self) -> str:
        """The stored form, with every default written out so that defaults are free to change."""
        return json.dumps({"version": 1, **asdict(self)}, default=datetime.isoformat)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Open what `to_json` wrote, in this release or any earlier one."""
        fields = _with_tuples(json.loads(text))
        del fields["version"]
        fields["stages"] = tuple(Stage(**_with_tuples(stage)) for stage in fields["stages"])
        for key in ("entry_deadline", "starts_at"):
            if fields.get(key):
                fields[key] = datetime.fromisoformat(fields[key])
        return cls(**fields)


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(item) if isinstance(item, list) else item for key, item in fields.items()}
