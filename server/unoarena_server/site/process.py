"""The site's process."""

import asyncio
import logging
import socket

import uvicorn

from unoarena.errors import ConflictError
from unoarena_server.runtime import site_address, tls
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.launch import Launch
from unoarena_server.runtime.settings import Settings
from unoarena_server.site import connections
from unoarena_server.site.app import make_app
from unoarena_server.store.database import Database

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second, to set the date and to see whether to stop."""
        while not await self.on_tick(0):
            await asyncio.sleep(0.5)


def run(launch: Launch) -> None:
    """Serve until SIGTERM or SIGINT."""
    settings, on_ready = launch.settings, launch.on_ready
    database = Database(settings.database_url)
    listener = _listen(settings)
    heartbeat = Heartbeat(database, settings, "web")
    identity = tls.identity(database, settings) if settings.tls_certificate else None
    address = site_address.for_people(settings, identity)
    if not site_address.is_safe(address, settings):
        log.warning(
            "Nobody can sign in at %s, since that needs HTTPS. Give --tls-cert and --tls-key, or "
            "the --site-url of a proxy that has HTTPS, or else --insecure.",
            address,
        )
    config = uvicorn.Config(
        make_app(database, settings, lambda: heartbeat.problem),
        http=connections.http_or_https(identity) if identity else connections.Http,
        loop="asyncio",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    config.load()
    heartbeat.start(address=address)
    try:
        on_ready()
        _Server(config).run([listener])
    finally:
        heartbeat.stop()


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.http_address
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise ConflictError(
            f"Cannot serve the site on {settings.http}: {error.strerror}. "
            "Choose another address with --http."
        ) from None
    # Connections inherit this. Without it a short answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
