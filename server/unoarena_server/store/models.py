"""The schema. A change here needs a migration beside it; a test compares the two."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Text,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from unoarena._core.states import LadderState, MatchState, TournamentState, VersionState
from unoarena_server.store.columns import EnumText, OfferJson, ReasonJson, UtcTime
from unoarena_server.store.database import utc_now
from unoarena_server.store.offers import Offer
from unoarena_server.store.outages import Outage
from unoarena_server.store.reasons import Stop, StopReason, Wait, WaitReason

# Only an INTEGER key counts up on SQLite, where it has 64 bits anyway.
BIG = BigInteger().with_variant(Integer, "sqlite")

Key = Annotated[int, mapped_column(BIG, primary_key=True)]
Count = Annotated[int, mapped_column(BIG, default=0)]
Seconds = Annotated[float, mapped_column(Double, default=0.0)]
Sum = Annotated[int, mapped_column(BIG, server_default="0")]
Flag = Annotated[bool, mapped_column(default=False)]
Words = Annotated[str, mapped_column(Text, default="")]
Now = Annotated[datetime, mapped_column(UtcTime, default=utc_now)]


class TournamentKind(StrEnum):
    TOURNAMENT = "tournament"
    SERIES = "series"
    """It plays nothing itself, and adds a tournament for each run of its schedule."""
    TRIAL = "trial"
    LADDER = "ladder"
    CHALLENGE = "challenge"
    SITTING = "table"
    """One game of a person against bots. Only to them is it a table."""


UNLISTED = (TournamentKind.TRIAL, TournamentKind.CHALLENGE, TournamentKind.SITTING)
"""The kinds that serve one person, and that no list of tournaments shows."""

PERSON = "a person"
"""The bot that stands for a person in a match. With its space, no file or command can name it."""


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        int: BIG,
        float: Double,
        str: Text,
        bytes: LargeBinary,
        datetime: UtcTime,
        list[Any]: JSON,
        Offer: OfferJson,
        Wait: ReasonJson(Wait, WaitReason),
        Stop: ReasonJson(Stop, StopReason),
        TournamentKind: EnumText(TournamentKind),
        TournamentState: EnumText(TournamentState),
        MatchState: EnumText(MatchState),
        VersionState: EnumText(VersionState),
        LadderState: EnumText(LadderState),
        Outage: EnumText(Outage),
    }


# People


class Account(Base):
    """A person's, or a team's. A team has no token, and owns what its members submit."""

    __tablename__ = "accounts"
    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    groups: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    full_name: Mapped[Words]
    details: Mapped[list[Any]] = mapped_column(default=list)
    """The roster's other cells, as pairs of column and value."""
    max_bots: Mapped[int]
    max_uploads: Mapped[int]
    request_id: Mapped[Words]
    created_at: Mapped[Now]
    identifiers: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    """What rosters know the person by."""
    team_id: Mapped[int | None]
    max_challenge_games: Mapped[int] = mapped_column(server_default="20000")
    revoked: Mapped[Flag] = mapped_column(server_default=false())
    removed: Mapped[Flag] = mapped_column(server_default=false())
    """Nothing is left of it but an owner for its bots' results."""


class Token(Base):
    """An account's, a sandbox's (it has a version), or one of the arena's own processes'."""

    __tablename__ = "tokens"
    # An id is never used twice, or a new token would keep a revoked one's streams open.
    __table_args__ = {"sqlite_autoincrement": True}  # noqa: RUF012
    id: Mapped[Key]
    digest: Mapped[str] = mapped_column(unique=True)
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"), index=True)
    version_id: Mapped[int | None] = mapped_column(ForeignKey("versions.id"))
    expires_at: Mapped[datetime | None]


class SignIn(Base):
    """A browser's, or a code that gives one. It ends when the token that it came from does."""

    __tablename__ = "sign_ins"
    digest: Mapped[str] = mapped_column(primary_key=True)
    token_id: Mapped[int] = mapped_column(ForeignKey("tokens.id", ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime]


class SentForm(Base):
    """A form that a browser sent lately, so that it acts once however often it comes."""

    __tablename__ = "sent_forms"
    key: Mapped[str] = mapped_column(primary_key=True)
    time: Mapped[datetime] = mapped_column(index=True)
    outcome: Mapped[bytes | None]
    """None while it is being acted on. Only the browser that sent it has the key to this."""


class AuditEntry(Base):
    __tablename__ = "audit_entries"
    id: Mapped[Key]
    time: Mapped[Now]
    account: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str] = mapped_column(index=True)
    detail: Mapped[Words]


# Bots


class Bot(Base):
    __tablename__ = "bots"
    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    """With its owner's: `ada/sly`."""
    owner_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"), index=True)
    current: Mapped[Count]
    """The current version's number, or 0."""
    retired: Mapped[Flag] = mapped_column(server_default=false())


class FormerName(Base):
    """A name that some of a renamed bot's logs still hold. It goes when they are rewritten."""

    __tablename__ = "former_names"
    id: Mapped[Key]
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"))
    name: Mapped[str]
    next_match: Mapped[Count]
    next_game: Mapped[Count]
    """The logs before this game of that match are done."""
    last_match: Mapped[int]


class Version(Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("bot_id", "number"),)
    id: Mapped[Key]
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"))
    number: Mapped[int]
    fingerprint: Mapped[str]
    hosted: Mapped[Flag]
    state: Mapped[VersionState]
    verdict: Mapped[Words]
    received_at: Mapped[Now]
    decisions: Mapped[Count]
    seconds: Mapped[Seconds]
    strikes: Mapped[Count]
    language: Mapped[str | None]
    """An upload's."""
    needs: Mapped[str | None]
    """The toolchain and packages that not every worker has, by name, with spaces between."""
    imports_house_bots: Mapped[bool | None]
    """An upload's. None until it has been looked at."""


class Selection(Base):
    """An author's wish that a version be current. Deadlines are judged by these."""

    __tablename__ = "selections"
    id: Mapped[Key]
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), index=True)
    time: Mapped[Now]


class Upload(Base):
    __tablename__ = "uploads"
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), primary_key=True)
    archive: Mapped[bytes]


class Output(Base):
    __tablename__ = "output"
    id: Mapped[Key]
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), index=True)
    time: Mapped[Now]
    text: Mapped[str]


# Tournaments


class StoredVariant(Base):
    __tablename__ = "variants"
    key: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    definition: Mapped[str]
    created_at: Mapped[Now]


class Tournament(Base):
    __tablename__ = "tournaments"
    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[TournamentKind]
    state: Mapped[TournamentState] = mapped_column(index=True)
    spec: Mapped[str]
    """`TournamentSpec.to_json()`, with the variants' keys."""
    request_id: Mapped[Words]
    series_id: Mapped[int | None] = mapped_column(ForeignKey("tournaments.id"), index=True)
    runs: Mapped[Count]
    due_at: Mapped[datetime | None]
    """When it starts; for a ladder that has, when to look for something to play."""
    created_at: Mapped[Now]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    progressed_at: Mapped[datetime | None]
    attended_at: Mapped[datetime | None]
    """When absences were last counted."""
    played_out_at: Mapped[datetime | None]
    """When its games were found to be over, while it waits for its ratings or a ladder rests."""
    claim: Mapped[int | None]
    """Its match for which other tournaments must free their bots."""
    stage: Mapped[Count]
    seeds: Mapped[list[Any]] = mapped_column(default=list)
    """For each stage so far, its entrants' ids in seed order."""
    planned_games: Mapped[Count]
    games: Mapped[Count]
    decisions: Mapped[Count]
    walkovers: Mapped[Count]
    """Games that nobody played, since fewer than two bots came."""
    revision: Mapped[Count]
    """Rises with every change to its results or its course."""
    wait: Mapped[Wait | None]
    stop: Mapped[Stop | None]
    note: Mapped[Words]
    """Remarks on how it started, for people to read."""
    teams: Mapped[list[Any]] = mapped_column(default=list, server_default="[]", deferred=True)
    """Pairs of a person's id and their entered team's, as at its start, or at a ladder's end."""
    challenger_id: Mapped[int | None]
    """The account whose quota a challenge counts against."""


class Extension(Base):
    """One author's or team's later deadline."""

    __tablename__ = "extensions"
    tournament_id: Mapped[int] = mapped_column(ForeignKey("tournaments.id"), primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    until: Mapped[datetime]


class Standings(Base):
    """A tournament's standings as last worked out from its matches."""

    __tablename__ = "standings"
    tournament_id: Mapped[int] = mapped_column(ForeignKey("tournaments.id"), primary_key=True)
    revision: Mapped[int]
    rows: Mapped[list[Any]]
    new_luck: Mapped[Sum] = mapped_column(index=True)
    """0, or a number that changes whenever luck is measured which the rows lack."""


class Entrant(Base):
    __tablename__ = "entrants"
    id: Mapped[Key]
    tournament_id: Mapped[int] = mapped_column(ForeignKey("tournaments.id"), index=True)
    bot_id: Mapped[int] = mapped_column(ForeignKey("bots.id"))
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), index=True)
    yardstick: Mapped[Flag]
    disqualified: Mapped[Flag]
    absent_seconds: Mapped[Seconds]
    ladder_state: Mapped[LadderState | None]


IS_ENTERED = Entrant.ladder_state.is_distinct_from(LadderState.LEFT)
"""A ladder keeps the rows of versions that have left it, for their matches."""


class Leg(Base):
    """One pairing step of a stage."""

    __tablename__ = "legs"
    __table_args__ = (UniqueConstraint("tournament_id", "stage", "number"),)
    id: Mapped[Key]
    tournament_id: Mapped[int] = mapped_column(ForeignKey("tournaments.id"))
    stage: Mapped[int]
    number: Mapped[int]
    tables: Mapped[list[Any]] = mapped_column(deferred=True)
    """Each is its group and then its entrants' ids. One with a single entrant is a bye."""
    unqueued: Mapped[int]
    """How many tables, from the end, have no matches yet. A large leg is queued in parts."""


_UNMEASURED = text("measured < played")


class Match(Base):
    __tablename__ = "matches"
    __table_args__ = (
        Index(None, "state", "tournament_id", "id"),
        Index(None, "tournament_id", "id"),
        Index(None, "state", "sent_at"),
        Index(None, "needs_luck", "id", sqlite_where=_UNMEASURED, postgresql_where=_UNMEASURED),
    )
    id: Mapped[Key]
    tournament_id: Mapped[int] = mapped_column(ForeignKey("tournaments.id"))
    leg_id: Mapped[int] = mapped_column(ForeignKey("legs.id"))
    table_index: Mapped[int]
    pool_id: Mapped[int] = mapped_column(ForeignKey("pools.id"))
    state: Mapped[MatchState]
    counted: Mapped[bool] = mapped_column(default=True)
    rated: Mapped[bool]
    """Whether its wins are in the tallies."""
    planned: Mapped[int]
    played: Mapped[Count]
    walkovers: Mapped[Count]
    """The games that its absent players missed."""
    continued_in: Mapped[int | None]
    """The match that the others play, without its absent or disqualified players."""
    lease: Mapped[Count]
    leased_until: Mapped[datetime | None]
    arbiter: Mapped[str | None]
    failures: Mapped[Count]
    """Leases in a row that ended in an error or ran out, with no game committed."""
    queued_at: Mapped[Now]
    sent_at: Mapped[datetime | None]
    """When it was sent to a worker; None while it is queued and yet to be sent."""
    measured: Mapped[Sum]
    """How many of its first games have had their luck measured, or have no log to measure."""
    needs_luck: Mapped[Flag] = mapped_column(server_default=false())
    """Whether its tournament waits for that."""


UNMEASURED = Match.measured < Match.played


class Player(Base):
    """A version in a match. Its seat changes from game to game."""

    __tablename__ = "players"
    __table_args__ = (Index(None, "version_id", "match_id"), Index(None, "entrant_id", "match_id"))
    match_id: Mapped[int] = mapped_column(ForeignKey("matches.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    entrant_id: Mapped[int] = mapped_column(ForeignKey("entrants.id"))
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"))
    wins: Mapped[Count]
    strikes: Mapped[Count]
    forfeits: Mapped[Count]
    absent: Mapped[Flag]
    decisions: Mapped[Count]
    seconds: Mapped[Seconds]
    slowest: Mapped[Seconds]
    away: Mapped[Seconds] = mapped_column(server_default="0")
    """How much of its grace it has used."""
    luck: Mapped[Sum]
    squares: Mapped[Sum]
    """Sums over the measured games, in millionths: of its luck, and of `luck.square`."""


class Sitting(Base):
    """Whose match it is that a person plays in."""

    __tablename__ = "sittings"
    match_id: Mapped[int] = mapped_column(ForeignKey("matches.id"), primary_key=True)
    sitter: Mapped[str] = mapped_column(index=True)
    """`Sitter.key`: the id of an account, or of a guest's browser."""
    created_at: Mapped[datetime] = mapped_column(index=True)


class Game(Base):
    """Its key is its place in its match, so it cannot be stored twice."""

    __tablename__ = "games"
    match_id: Mapped[int] = mapped_column(ForeignKey("matches.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    winner: Mapped[int]
    """A player's position."""
    log: Mapped[bytes | None]
    """None once pruned."""


class Luck(Base):
    """One game's. It outlasts the log."""

    __tablename__ = "luck"
    match_id: Mapped[int] = mapped_column(ForeignKey("matches.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    method: Mapped[int]
    seats: Mapped[list[Any]]
    """Each seat's, in millionths of a win."""


class Strike(Base):
    __tablename__ = "strikes"
    __table_args__ = (Index(None, "version_id", "id"), Index(None, "match_id", "game"))
    id: Mapped[Key]
    match_id: Mapped[int] = mapped_column(ForeignKey("matches.id"))
    game: Mapped[int]
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"))
    seat: Mapped[int]
    move: Mapped[int]
    reason: Mapped[str]
    seconds: Mapped[float]
    detail: Mapped[str]
    forfeit: Mapped[bool]


# Ratings


class Pool(Base):
    __tablename__ = "pools"
    __table_args__ = (UniqueConstraint("variant", "seats", "scoring", "target"),)
    id: Mapped[Key]
    variant: Mapped[str] = mapped_column(ForeignKey("variants.key"))
    seats: Mapped[int]
    scoring: Mapped[str]
    target: Mapped[int]
    """0 for single rounds."""
    revision: Mapped[Count]
    fitted_revision: Mapped[Count]


class Tally(Base):
    """A version's rated wins at one lineup, so that a fit's cost does not grow with the games."""

    __tablename__ = "tallies"
    pool_id: Mapped[int] = mapped_column(ForeignKey("pools.id"), primary_key=True)
    lineup: Mapped[str] = mapped_column(primary_key=True)
    """The table's version ids, ascending, with spaces between."""
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), primary_key=True)
    wins: Mapped[int]
    measured: Mapped[Sum]
    luck: Mapped[Sum]
    squares: Mapped[Sum]
    """These three are the sums of those of its matches and players."""


class _Fit:
    elo: Mapped[float]
    low: Mapped[float]
    high: Mapped[float]
    games: Mapped[int]


class Rating(_Fit, Base):
    __tablename__ = "ratings"
    pool_id: Mapped[int] = mapped_column(ForeignKey("pools.id"), primary_key=True)
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), primary_key=True, index=True)
    recorded_games: Mapped[int]
    """The games at its latest entry in the history."""
    anchor_margin: Mapped[float | None]
    """Half the 95% interval of its lead over the anchor; None if no games connect the two."""
    measured: Mapped[Sum]
    adjusted_elo: Mapped[float | None]
    adjusted_margin: Mapped[float | None]
    adjusted_anchor_margin: Mapped[float | None]
    """With the luck taken out. None until some of its games are measured."""


class RatingHistory(_Fit, Base):
    __tablename__ = "rating_history"
    __table_args__ = (Index(None, "version_id", "pool_id", "id"),)
    id: Mapped[Key]
    pool_id: Mapped[int] = mapped_column(ForeignKey("pools.id"))
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"))
    time: Mapped[Now]


class Analysis(Base):
    """The latest that an author asked for, of one version."""

    __tablename__ = "analyses"
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), primary_key=True)
    asked_at: Mapped[datetime]
    attempts: Mapped[int]
    stage: Mapped[str]
    done: Mapped[int]
    total: Mapped[int]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)
    report: Mapped[str]
    """`unoarena.analysis.Analysis` as JSON, with its tests."""
    problem: Mapped[str]


# Similarity


class Examination(Base):
    """What was found of one upload, hand-out or house bot. It goes when its upload does."""

    __tablename__ = "examinations"
    # An id is never used twice, or a late task could store its result in another's row.
    __table_args__ = (UniqueConstraint("setting", "subject"), {"sqlite_autoincrement": True})
    id: Mapped[Key]
    setting: Mapped[str]
    """What the positions depend on, as JSON."""
    subject: Mapped[str]
    upload_id: Mapped[int | None] = mapped_column(
        ForeignKey("uploads.version_id", ondelete="CASCADE"), index=True
    )
    handout: Mapped[bytes | None]
    """A zip, until it has been examined."""
    created_at: Mapped[Now]
    attempts: Mapped[Count]
    held_until: Mapped[datetime | None]
    """Until then it is on its way to a worker or, if it is `taken`, being examined."""
    taken: Mapped[Flag]
    done: Mapped[Flag] = mapped_column(index=True)
    digest: Mapped[Words]
    answers: Mapped[bytes | None]
    problem: Mapped[Words]
    code: Mapped[bytes | None]
    """Its files' names and fingerprints, as compressed JSON."""


# The arena itself


class Process(Base):
    __tablename__ = "processes"
    id: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    host: Mapped[str]
    pid: Mapped[int]
    metrics: Mapped[str]
    """`host:port`."""
    address: Mapped[Words]
    """An arbiter's."""
    queues: Mapped[str | None]
    """Those that a worker is taking tasks from, with commas between. See `TRYING_SANDBOX`."""
    sandbox_problem: Mapped[Words]
    """Why a worker cannot run uploads."""
    offer: Mapped[Offer | None]
    """What a worker can host."""
    outage: Mapped[Outage | None]
    """Why it cannot store its work, though its heartbeat gets through."""
    stopping: Mapped[Flag]
    started_at: Mapped[Now]
    """Or when it first beat after a silence, or after a step of the clock."""
    seen_at: Mapped[Now]


class Presence(Base):
    __tablename__ = "presences"
    process_id: Mapped[str] = mapped_column(
        ForeignKey("processes.id", ondelete="CASCADE"), primary_key=True
    )
    version_id: Mapped[int] = mapped_column(ForeignKey("versions.id"), primary_key=True)
    streams: Mapped[int]


class TaskHold(Base):
    """A time in which a task is not sent again. Losing one costs only a needless run."""

    __tablename__ = "task_holds"
    task: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[int] = mapped_column(primary_key=True)
    """The id of its tournament or pool, or 0."""
    since: Mapped[datetime]
    until: Mapped[datetime]


class Secret(Base):
    __tablename__ = "secrets"
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[bytes]
