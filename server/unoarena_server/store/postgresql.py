"""How a connection to PostgreSQL is made."""

import os
from pathlib import Path

from sqlalchemy import URL


def connect_arguments(url: URL, patience_seconds: int) -> dict[str, object]:
    arguments: dict[str, object] = {
        "connect_timeout": 5,
        "tcp_user_timeout": 1000 * patience_seconds,
        # Behind PgBouncer, the next transaction may not get the connection that prepared one.
        "prepare_threshold": None,
    }
    chosen = {"sslcert", "service"} & {*url.query} or {"PGSSLCERT", "PGSERVICE"} & {*os.environ}
    if not chosen and _home_is_closed():
        # libpq gives up on TLS unless it can tell that there is no client certificate.
        arguments["sslcert"] = f"{os.devnull}/none"
    return arguments


def _home_is_closed() -> bool:
    """As it is under systemd's ProtectHome, or when HOME is still another user's."""
    try:
        Path("~/.postgresql/postgresql.crt").expanduser().stat()
    except (OSError, RuntimeError) as error:
        return isinstance(error, PermissionError)
    return False
