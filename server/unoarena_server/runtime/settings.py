"""How one arena process is set up."""

import json
import os
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Self
from urllib.parse import parse_qs

from unoarena._core.address import DEFAULT_PORT, split_host_port
from unoarena._core.login import default_data_dir
from unoarena._core.text import unknown
from unoarena._core.uploads.archive import DEFAULT_LIMIT
from unoarena.errors import InvalidInputError

DEFAULT_GRPC = f"127.0.0.1:{DEFAULT_PORT}"
DEFAULT_HTTP = "127.0.0.1:8050"

EMBEDDED_BROKER = "sqla+sqlite:///"
DEFAULT_CONCURRENCY = 16

_HANDED_DOWN = "_UNOARENA_SETTINGS"
_CERTIFICATE_CHECKS = {
    "required",
    "optional",
    "none",
    "CERT_REQUIRED",
    "CERT_OPTIONAL",
    "CERT_NONE",
}


class Queue(StrEnum):
    UPKEEP = "upkeep"
    PLAY = "play"
    HOSTED = "hosted"
    RATINGS = "ratings"


def parse_queues(text: str) -> list[Queue]:
    """From names with commas between. No name at all means every queue."""
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in tuple(Queue):
            raise InvalidInputError(unknown("queue", name, [queue.value for queue in Queue]))
    return [queue for queue in Queue if queue in names or not names]


def embedded_database(data_dir: Path) -> str:
    return f"sqlite:///{data_dir.resolve() / 'arena.db'}"


def embedded_broker(data_dir: Path) -> str:
    return f"{EMBEDDED_BROKER}{data_dir.resolve() / 'broker.db'}"


def is_embedded_broker(url: str) -> bool:
    return url.startswith(EMBEDDED_BROKER)


def check_broker_url(url: str) -> None:
    if url.startswith("sentinel://"):
        raise InvalidInputError(
            "Redis Sentinel is not supported. Give one Redis as redis://:PASSWORD@HOST:6379/0. "
            "It holds nothing that must survive it, so an empty one can take its place."
        )
    if not url.startswith((EMBEDDED_BROKER, "redis://", "rediss://", "redis+socket://")):
        raise InvalidInputError("The broker URL should read redis://:PASSWORD@HOST:6379/0.")
    # kombu takes any other word to mean that no certificate is checked.
    for word in parse_qs(url.partition("?")[2]).get("ssl_cert_reqs", ()):
        if word not in _CERTIFICATE_CHECKS:
            raise InvalidInputError("In the broker URL, ssl_cert_reqs must be required or none.")


@dataclass(frozen=True)
class Settings:
    database_url: str
    broker_url: str
    grpc: str = DEFAULT_GRPC
    http: str = DEFAULT_HTTP
    metrics: str = "127.0.0.1:0"
    public_host: str = ""
    """The name, with or without a port, by which people reach the arena."""
    advertise: str = ""
    """Where bots and workers reach this very arbiter, if not at the public host."""
    own_arbiter: str = ""
    """What the arbiter of the same `serve` advertises; empty for a role that runs alone."""
    tls_certificate: str = ""
    tls_key: str = ""
    insecure: bool = False
    upload_limit: int = DEFAULT_LIMIT
    sandbox_python: str = ""
    sandbox_requirements: str = ""
    data_dir: str = ""
    """Where a worker keeps the environment that it makes from those."""
    sdk_source: str = ""
    """A wheel on this machine, or anything else that pip installs, for the site's Join page."""
    site: str = "public"
    """Or `private`, which shows results only to accounts."""
    site_url: str = ""
    """The site's address from outside, without a closing slash."""
    guest_tables: bool = False
    """Whether visitors may take a seat without signing in."""
    measure_luck: str = "all"
    """Or `needed`, for only the games that a ranking or a ladder waits for."""
    log_format: str = "text"
    queues: str = ""
    """Those that a worker takes, as `parse_queues` reads them."""
    concurrency: int = DEFAULT_CONCURRENCY

    @property
    def grpc_address(self) -> tuple[str, int]:
        return split_host_port(self.grpc)

    @property
    def http_address(self) -> tuple[str, int]:
        return split_host_port(self.http)

    def to_environment(self) -> dict[str, str]:
        """For a child process. A command line would show the URLs' passwords to everyone."""
        return {_HANDED_DOWN: json.dumps(asdict(self))}

    @classmethod
    def from_environment(cls) -> Self:
        """What `serve` handed down, or else what a plain Celery worker is given."""
        if handed_down := os.environ.get(_HANDED_DOWN):
            return cls(**json.loads(handed_down))
        get = os.environ.get
        return cls(
            database_url=get("UNOARENA_DATABASE_URL") or embedded_database(default_data_dir()),
            broker_url=get("UNOARENA_BROKER_URL") or embedded_broker(default_data_dir()),
            metrics=get("UNOARENA_METRICS") or cls.metrics,
            sandbox_python=get("UNOARENA_SANDBOX_PYTHON", ""),
            sandbox_requirements=get("UNOARENA_SANDBOX_REQUIREMENTS", ""),
            data_dir=str(default_data_dir().resolve()),
            measure_luck=(get("UNOARENA_MEASURE_LUCK") or cls.measure_luck).lower(),
            log_format=get("UNOARENA_LOG_FORMAT") or cls.log_format,
        )
