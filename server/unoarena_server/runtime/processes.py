"""Which processes are running, and which bots are connected to them, by the database's clock."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import (
    ColumnElement,
    and_,
    bindparam,
    case,
    delete,
    exists,
    insert,
    or_,
    select,
    update,
)
from sqlalchemy.orm import Session

from unoarena._core.address import Address
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.lists import among
from unoarena_server.store.models import Presence, Process
from unoarena_server.store.outages import Outage
from unoarena_server.store.uptime import AHEAD, SILENCE, has_beaten_within, has_run_for

BEAT_SECONDS = 3.0

_LATE = timedelta(seconds=BEAT_SECONDS + 2)
# Time enough for a bot to notice that its arbiter has gone, and to find another.
_SETTLING = timedelta(seconds=30)
_RECONNECTING = timedelta(seconds=TIMES.reconnecting)
# A process that died without a word stays listed this long, so that an alert can fire.
_REMEMBERED = timedelta(minutes=15)

# Built once: an idle arena does little else, and making a statement costs more than running it.
_IS_BEATING = has_beaten_within(SILENCE)
_IS_ALIVE = and_(_IS_BEATING, ~Process.stopping)
_BEAT = (
    update(Process)
    .where(Process.id == bindparam("process"))
    .values(
        seen_at=database_time(),
        started_at=case((_IS_BEATING, Process.started_at), else_=database_time()),
    )
)
_ARE_STEADY = select(
    and_(
        has_beaten_within(_LATE),
        Process.started_at < database_time(-_RECONNECTING),
        ~Process.stopping,
    )
).where(Process.role == "arbiter", Process.seen_at > database_time(-_SETTLING))
_ARBITERS = (
    select(Process.id, Process.address)
    .where(Process.role == "arbiter", _IS_ALIVE)
    .order_by(Process.id)
)


def is_alive() -> ColumnElement[bool]:
    return _IS_ALIVE


def register(session: Session, process: Process) -> None:
    """Add a process, in place of any that had its ports before."""
    # Every machine has a loopback address, so the port alone does not say that it is the same.
    session.execute(delete(Process).filter_by(host=process.host, metrics=process.metrics))
    if process.role == "arbiter":
        session.execute(delete(Process).where(Process.address == process.address))
    process.started_at = process.started_at or database_now(session)
    process.seen_at = process.seen_at or database_now(session)
    session.add(process)


def beat(session: Session, process: str, **news: object) -> bool:
    """`news` sets columns of its row. False if the process is not registered."""
    return session.connection().execute(_BEAT, {"process": process, **news}).rowcount == 1


def sign_off(session: Session, process: str) -> None:
    """The row stays a little, marked as stopping, while its bots move."""
    session.execute(delete(Presence).where(Presence.process_id == process))
    beat(session, process, stopping=True)


def forget_old(session: Session) -> None:
    connection = session.connection()
    # Or a dead process would seem to beat again when the clock caught up with it.
    ahead = update(Process).where(Process.seen_at > database_time(AHEAD))
    connection.execute(ahead.values(seen_at=database_time(-SILENCE)))
    stopped = and_(Process.stopping, Process.seen_at < database_time(-_SETTLING))
    old = or_(stopped, Process.seen_at < database_time(-_REMEMBERED))
    connection.execute(delete(Process).where(old, has_run_for(SILENCE)))


def alive(session: Session, role: str) -> list[Process]:
    return list(session.scalars(select(Process).where(Process.role == role, is_alive())))


def arbiters(session: Session) -> dict[str, Address]:
    """Those that take matches, by process id."""
    return {key: Address.parse(text) for key, text in session.connection().execute(_ARBITERS)}


def site_address(session: Session) -> str:
    """Where people find the site; empty if none has run lately."""
    latest = select(Process.address).filter_by(role="web").order_by(Process.seen_at.desc())
    return session.scalar(latest.limit(1)) or ""


def arbiters_are_steady(session: Session) -> bool:
    """Whether a bot that is not connected has only itself to blame."""
    steady = session.scalars(_ARE_STEADY).all()
    return bool(steady) and all(steady)


def set_presence(session: Session, process: str, streams: dict[int, int]) -> None:
    """Replace an arbiter's count of streams for each version."""
    session.execute(delete(Presence).where(Presence.process_id == process))
    rows = [{"process_id": process, "version_id": v, "streams": n} for v, n in streams.items()]
    if rows and session.scalar(select(exists().where(Process.id == process))):
        session.execute(insert(Presence), rows)


def presence(session: Session, only: Collection[str] | None = None) -> dict[int, dict[str, int]]:
    """For each connected version, its streams at each arbiter, or at `only` these."""
    query = select(Presence.version_id, Presence.process_id, Presence.streams).join(Process)
    if only is not None:
        query = query.where(among(Process.id, only))
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for version, process, streams in session.connection().execute(query.where(is_alive())):
        found[version][process] = streams
    return dict(found)


def sandbox_problem(session: Session) -> str:
    """Why no running worker can host bots; empty if one can, or none is running."""
    problems = [worker.sandbox_problem for worker in alive(session, "worker")]
    return problems[0] if problems and all(problems) else ""


def outage(session: Session) -> Outage | None:
    """Why this process, or another that is running, cannot write to the database."""
    own: Outage | None = session.info.get("outage")
    return own or session.scalar(
        select(Process.outage).where(_IS_ALIVE, Process.outage.is_not(None)).limit(1)
    )
