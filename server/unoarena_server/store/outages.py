"""Telling an outage of the database from a bug of ours, by the error's code.

An outage passes, so work waits and is tried again. Any other error keeps its traceback.
"""

import errno
import sqlite3
from enum import StrEnum

from sqlalchemy import exc

from unoarena.errors import UnavailableError


class Outage(StrEnum):
    UNREACHABLE = "unreachable"
    DISK = "disk"
    LOCKED = "locked"
    DAMAGED = "damaged"


_WAY_OUT = {
    Outage.UNREACHABLE: "Check that it is running and that its URL is right.",
    Outage.DISK: "Check the disk's free space, and the file's path and permissions.",
    Outage.LOCKED: "Look for another program, or a frozen process, that is writing to it.",
    Outage.DAMAGED: "Check the file and its disk, or restore a backup.",
}

_NAME_THE_AUTHORITY = (
    "Give the certificate of the authority that signed the server's as sslrootcert=FILE in the "
    "database URL, in a place that the arena can read."
)

# A connection that is refused gives no code, so its words pick a better way out.
_WAY_OUT_BY_WORDS = {
    "root certificate file": _NAME_THE_AUTHORITY,
    # OpenSSL has many words for this, such as "certificate verify failed" and "invalid padding".
    "failed: SSL error": (
        f"The server's certificate may have expired, or have another signer. {_NAME_THE_AUTHORITY}"
    ),
    "does not match host name": (
        "Put a name from the server's certificate in the database URL, or give the server a "
        "certificate for this name."
    ),
    "server does not support SSL": (
        "Turn on TLS in the server, or take sslmode out of the database URL on a private network."
    ),
    "too many clients": "Raise max_connections in PostgreSQL, or put PgBouncer in front of it.",
    "connection slots": "Raise max_connections in PostgreSQL, or put PgBouncer in front of it.",
    "max_client_conn": "Raise max_client_conn in PgBouncer.",
    "query_wait_timeout": "Check that PgBouncer reaches PostgreSQL, or raise its pool's size.",
    "Too many open files": "Raise this process's limit on open files.",
}

_SQLITE = {
    sqlite3.SQLITE_BUSY: Outage.LOCKED,
    sqlite3.SQLITE_LOCKED: Outage.LOCKED,
    sqlite3.SQLITE_PROTOCOL: Outage.LOCKED,
    sqlite3.SQLITE_FULL: Outage.DISK,
    sqlite3.SQLITE_IOERR: Outage.DISK,
    sqlite3.SQLITE_CANTOPEN: Outage.DISK,
    sqlite3.SQLITE_READONLY: Outage.DISK,
    sqlite3.SQLITE_PERM: Outage.DISK,
    sqlite3.SQLITE_CORRUPT: Outage.DAMAGED,
    sqlite3.SQLITE_NOTADB: Outage.DAMAGED,
}

# By SQLSTATE, or else by its class, which is its first two characters.
_POSTGRESQL = {
    "08": Outage.UNREACHABLE,  # connection_exception
    "25006": Outage.UNREACHABLE,  # read_only_sql_transaction: a standby, as during a failover
    "40": Outage.LOCKED,  # transaction_rollback, such as a deadlock
    "53": Outage.UNREACHABLE,  # insufficient_resources
    "53100": Outage.DISK,  # disk_full
    "55P03": Outage.LOCKED,  # lock_not_available
    "57": Outage.UNREACHABLE,  # operator_intervention
    "58": Outage.DISK,  # system_error
    "XX001": Outage.DAMAGED,  # data_corrupted
    "XX002": Outage.DAMAGED,  # index_corrupted
}


class OutageError(UnavailableError):
    def __init__(self, outage: Outage, error: Exception) -> None:
        self.outage = outage
        cause, way_out = _explain(outage, error)
        self.cause = cause.strip().rstrip(".")
        """The database's own words."""
        super().__init__(f"The database cannot be used, so work is paused: {self.cause}. {way_out}")


def _explain(outage: Outage, error: Exception) -> tuple[str, str]:
    """The cause and the way out."""
    # A host with several addresses gives a line for each.
    lines = str(getattr(error, "orig", error)).strip().split("\n")
    for line in lines:
        for words, way_out in _WAY_OUT_BY_WORDS.items():
            if words in line:
                return line.removeprefix("- "), way_out
    return lines[0], _WAY_OUT[outage]


def classify(error: Exception) -> Outage | None:
    """None for a bug."""
    cause = getattr(error, "orig", error)
    if isinstance(cause, OSError):
        return Outage.UNREACHABLE if cause.errno in (errno.EMFILE, errno.ENFILE) else None
    if isinstance(cause, sqlite3.Error):
        # The low byte of an extended code is its primary code.
        return _SQLITE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF)
    state = getattr(cause, "sqlstate", None) or ""
    if outage := _POSTGRESQL.get(state) or _POSTGRESQL.get(state[:2]):
        return outage
    # A connection that is lost, or never made, gives no code.
    never_made = isinstance(error, exc.OperationalError) and error.statement is None and not state
    lost = isinstance(error, exc.DBAPIError) and error.connection_invalidated
    return Outage.UNREACHABLE if lost or never_made else None
