"""What `Client` returns. Each mirrors the message of its name in records.proto."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Detail:
    """One cell of a roster."""

    column: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Account:
    name: str
    role: str
    group: str
    full_name: str
    details: tuple[Detail, ...]
    max_bots: int
    max_uploads: int
    groups: tuple[str, ...] = ()
    """`group` is the first of these."""
    team: str = ""
    max_challenge_games: int = 0
    revoked: bool = False


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """A new token, which the arena cannot show again."""

    account: Account
    token: str
    invitation: str
    """The arena's address and the token, for `unoarena login`."""
    link: str = ""
    """It signs its holder in to the site. Empty if the arena runs no site."""


@dataclass(frozen=True, kw_only=True)
class SkippedRow:
    line: int
    text: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class RosterImport:
    created: tuple[Credentials, ...]
    """Empty in a dry run."""
    updated: tuple[str, ...]
    """The accounts whose name, group or columns changed."""
    unchanged: int
    new: tuple[Account, ...] = ()
    """The accounts that were created, or that would be."""
    skipped: tuple[SkippedRow, ...] = ()
    layout: str = ""
    """How the file was read, in words."""


@dataclass(frozen=True, kw_only=True)
class BotSummary:
    bot: str
    version: int
    online: bool
    hosted: bool
    retired: bool = False


@dataclass(frozen=True, kw_only=True)
class AdjustedRate:
    """A win rate with the luck of the cards taken out."""

    win_rate: float
    low: float
    high: float
    measured_games: int
    """Those whose luck is known. Any others count as they ended."""


@dataclass(frozen=True, kw_only=True)
class AdjustedElo:
    elo: float
    low: float
    high: float
    measured_games: int
    anchor_margin: float | None = None


@dataclass(frozen=True, kw_only=True)
class AdjustedLead:
    difference: float
    low: float
    high: float
    better: str
    """One of the two; empty if the games cannot tell."""


@dataclass(frozen=True, kw_only=True)
class Rating:
    bot: str
    version: int
    variant: str
    seats: int
    scoring: str
    target: int
    elo: float
    low: float
    high: float
    games: int
    anchor_margin: float | None = None
    """Its lead over `random` is `elo - 1000`, give or take this. None if no games connect them."""
    adjusted: AdjustedElo | None = None
    """None until some of its games have had their luck measured, here and below."""


@dataclass(frozen=True, kw_only=True)
class PoolComparison:
    variant: str
    seats: int
    scoring: str
    target: int
    difference: float
    low: float
    high: float
    first_wins: int
    second_wins: int
    adjusted: AdjustedLead | None = None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    first: str
    second: str
    difference: float
    low: float
    high: float
    better: str
    """One of the two; empty if the games cannot tell."""
    pools: tuple[PoolComparison, ...]
    adjusted: AdjustedLead | None = None


@dataclass(frozen=True, kw_only=True)
class Strike:
    game: str
    seat: int
    move: int
    reason: str
    seconds: float
    detail: str
    forfeit: bool


@dataclass(frozen=True, kw_only=True)
class Version:
    bot: str
    version: int
    fingerprint: str
    hosted: bool
    state: str
    verdict: str
    received_at: datetime
    current: bool
    online: bool
    strikes: int
    mean_seconds: float
    ratings: tuple[Rating, ...]
    needed_by: tuple[str, ...]
    recent_losses: tuple[str, ...]
    recent_strikes: tuple[Strike, ...]
    trial_games: int
    trial_planned_games: int
    trial_waiting_for: str = ""
    language: str = ""
    """An upload's: `python`, one that bot.toml can name, or `other`."""

    @property
    def name(self) -> str:
        """Such as `ada/sly@3`."""
        return f"{self.bot}@{self.version}"


@dataclass(frozen=True, kw_only=True)
class Receipt:
    version: Version
    received_at: datetime
    """What a deadline goes by: when this upload arrived, or first did if it is tried again."""


@dataclass(frozen=True, kw_only=True)
class Output:
    version: int
    time: datetime
    text: str


@dataclass(frozen=True, kw_only=True)
class Standing:
    place: int
    bot: str
    version: int
    variant: str
    games: int
    wins: int
    strikes: int
    forfeits: int
    walkovers: int
    walkover_wins: int
    win_rate: float
    low: float
    high: float
    too_close: bool
    yardstick: bool
    disqualified: bool
    fingerprint: str
    received_at: datetime
    hosted: bool
    stage_group: str
    swiss_points: float
    short_games: int = 0
    elo: float | None = None
    """Only in a ladder, as are its ends, `ladder_state` and `adjusted_elo`."""
    elo_low: float | None = None
    elo_high: float | None = None
    ladder_state: str = ""
    """`placing`, `settled`, `offline` or `over-budget`."""
    adjusted: AdjustedRate | None = None
    adjusted_elo: AdjustedElo | None = None


@dataclass(frozen=True, kw_only=True)
class Tournament:
    name: str
    state: str
    games: int
    decisions: int
    walkovers: int
    planned_games: int
    variants: tuple[str, ...]
    seats: int
    scoring: str
    target: int
    stage: str
    waiting_for: str
    note: str
    schedule: str
    next_run: datetime | None
    started_at: datetime | None
    finished_at: datetime | None
    standings: tuple[Standing, ...]
    variant_standings: tuple[Standing, ...]
    latest_run: str
    """Of a series, such as `friday/3`."""
    ladder: bool = False
    precision: float = 0.0
    ranking: str = "wins"
    """Or `luck-adjusted`."""

    @property
    def over(self) -> bool:
        return self.state in ("finished", "cancelled")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Whether one person is in one tournament."""

    tournament: str
    author: str
    team: str
    versions: tuple[str, ...]
    reason: str
    """Why there is no version, such as `late`. Empty if they are in."""
    note: str
    deadline: datetime | None


@dataclass(frozen=True, kw_only=True)
class Estimate:
    entrants: int
    matches: int
    games: int
    seconds: float
    slowest: str
    slowest_seconds: float
    unmeasured: tuple[str, ...]
    left_out: tuple[str, ...]
    starts: tuple[datetime, ...] = ()
    """One, or a series' next few."""
    entry_deadline: datetime | None = None
    timezone: str = "UTC"
    ladder: bool = False


@dataclass(frozen=True, kw_only=True)
class Match:
    id: int
    state: str
    stage: str
    leg: int
    variant: str
    bots: tuple[str, ...]
    wins: tuple[int, ...]
    games: int
    walkovers: int
    planned_games: int
    counted: bool
    absent: tuple[str, ...]
    continued_in: int = 0
    measured_games: int = 0
    luck: tuple[float, ...] = ()
    """Each bot's in those games, in wins."""


@dataclass(frozen=True, kw_only=True)
class StoredGame:
    id: str
    log: bytes
    """For `GameLog.from_bytes`. Empty if the operator has pruned it."""
    winner: str
    counted: bool
    luck: tuple[float, ...] = ()
    """By seat, in wins. Empty until it is measured."""
    luck_method: int = 0


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    time: datetime
    account: str
    action: str
    subject: str
    detail: str


@dataclass(frozen=True, kw_only=True)
class Package:
    name: str
    version: str
    modules: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    name: str
    tool: str
    version: str


@dataclass(frozen=True, kw_only=True)
class Environment:
    """What the arena's workers offer to uploads."""

    python: str
    """Its version. Empty while no worker hosts uploads."""
    packages: tuple[Package, ...]
    languages: tuple[Toolchain, ...]
    upload_limit: int = 0
    """In bytes."""


@dataclass(frozen=True, kw_only=True)
class IdenticalUploads:
    versions: tuple[str, ...]
    own_tokens: int
    """How much of their code is not from a starter or a hand-out."""


@dataclass(frozen=True, kw_only=True)
class SimilarPair:
    first: str
    second: str
    alike_in_code: bool
    alike_in_play: bool
    shared_tokens: int
    code_share: float
    """Of the own code of the one that has less."""
    first_lines: tuple[str, ...]
    """Where the shared code is, such as `bot.py:12-40`."""
    second_lines: tuple[str, ...]
    positions: int
    same: int
    unusual: int
    """The positions in which either departs from the nearest plain rule or given bot."""
    unusual_same: int
    others_alike: int
    """How many other authors have a bot that plays like one of the two."""


@dataclass(frozen=True, kw_only=True)
class HouseLikeness:
    version: str
    house_bot: str
    positions: int
    same: int
    unusual: int
    unusual_same: int
    usual_agreement: float | None
    """The median share of positions in which the other uploads agree with that house bot."""


@dataclass(frozen=True, kw_only=True)
class SimilarityRemark:
    version: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Similarity:
    """Which of a tournament's uploads are alike. It has its findings once it is `done`."""

    tournament: str
    uploads: int
    examined: int
    done: bool
    caution: str
    waiting_for: str = ""
    identical: tuple[IdenticalUploads, ...] = ()
    pairs: tuple[SimilarPair, ...] = ()
    cut_short: bool = False
    like_house_bots: tuple[HouseLikeness, ...] = ()
    usual_agreement: float | None = None
    """The median share of positions in which two authors' uploads agree."""
    remarks: tuple[SimilarityRemark, ...] = ()
    """On the entrants that were not compared, or only in part."""
