"""The arbiter's process: one port for bots, people and workers."""

import asyncio
import contextlib
import gc
import logging
import signal
import time
from collections.abc import Callable

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from unoarena._core.address import join_host_port
from unoarena._core.uploads.archive import MAX_OVERHEAD
from unoarena.errors import ConflictError, UnavailableError
from unoarena_server.accounts import tokens
from unoarena_server.api import service
from unoarena_server.api.gate import Gate
from unoarena_server.arbiter.clock import TICK, Clock
from unoarena_server.arbiter.play_service import PlayService
from unoarena_server.arbiter.referee import Referee
from unoarena_server.arbiter.referee_service import RefereeService
from unoarena_server.runtime import open_files, processes, tls
from unoarena_server.runtime.grpc_stop import stop_server
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.launch import Launch
from unoarena_server.runtime.metrics import ArbiterMetrics
from unoarena_server.runtime.settings import Settings
from unoarena_server.runtime.stopping import DRAIN_SECONDS, end_in_time
from unoarena_server.store.database import Database

log = logging.getLogger(__name__)

_IDLE_TICK = 0.5
# New objects after which an arbiter with no match collects garbage. In play it seldom does.
_IDLE_GARBAGE = 2000
_PUBLIC_SERVICES = ("unoarena.v1.ArenaService", "unoarena.v1.PlayService")


def run(launch: Launch) -> None:
    """Serve until SIGTERM or SIGINT."""
    asyncio.run(_Arbiter(launch.settings).serve(launch.on_ready))


class _Arbiter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = Database(settings.database_url)
        self._identity = tls.identity(self._database, settings)
        self._address = tls.advertised(settings, self._identity)
        self._heartbeat = Heartbeat(self._database, settings, "arbiter")
        self._metrics = ArbiterMetrics(self._heartbeat.registry)
        self._clock = Clock(time.monotonic)
        self._referee = Referee(self._metrics.latency.observe)
        self._gate = Gate(self._database)
        self._streams_changed = asyncio.Event()
        self._play = PlayService(self._referee, self._clock, self._gate, self._streams_changed.set)
        self._workers = RefereeService(self._referee, self._clock, self._gate)
        self._health = health.aio.HealthServicer()

    async def serve(self, on_ready: Callable[[], None]) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        server = self._listen()
        await server.start()
        for name in ("", *_PUBLIC_SERVICES):
            await self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        self._heartbeat.start(address=str(self._address))
        # A collection scans every game in flight, and games free themselves without it.
        gc.freeze()
        gc.set_threshold(100_000, 20, 20)
        async with asyncio.TaskGroup() as group:
            loops = [group.create_task(loop) for loop in (self._keep_time(), self._keep_in_touch())]
            on_ready()
            await stop.wait()
            end_in_time()
            await self._wind_down()
            await stop_server(server, 1, running=loops)
            for task in loops:
                task.cancel()
        self._heartbeat.stop()

    def _listen(self) -> grpc.aio.Server:
        settings = self._settings
        server = grpc.aio.server(
            options=[
                ("grpc.so_reuseport", 0),
                ("grpc.max_receive_message_length", settings.upload_limit + MAX_OVERHEAD),
                ("grpc.keepalive_time_ms", 10_000),
                ("grpc.keepalive_timeout_ms", 20_000),
                ("grpc.http2.ping_timeout_ms", 20_000),
                ("grpc.http2.max_pings_without_data", 0),
                ("grpc.http2.min_ping_interval_without_data_ms", 1000),
                ("grpc.http2.max_ping_strikes", 0),
                # Past this many new calls at once, gRPC cancels them before we see them.
                ("grpc.server.max_pending_requests", 10_000),
                ("grpc.server.max_pending_requests_hard_limit", 20_000),
            ]
        )
        public = tls.public_address(settings, self._identity)
        api = service.handler(self._gate, settings, str(public) if public else "")
        server.add_generic_rpc_handlers((self._play.handler(), self._workers.handler(), api))
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        services = (*_PUBLIC_SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(services, server)
        address = join_host_port(*settings.grpc_address)
        try:
            if self._identity is None:
                server.add_insecure_port(address)
            else:
                pair = (self._identity.key, self._identity.chain)
                server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        except RuntimeError:
            raise ConflictError(
                f"Cannot listen on {address}. Choose another with --grpc."
            ) from None
        return server

    async def _keep_time(self) -> None:
        files = open_files.LimitWatch()
        while True:
            pause = TICK if self._referee.matches else _IDLE_TICK
            await asyncio.sleep(pause)
            self._metrics.lag.observe(max(0.0, self._clock.tick() - pause))
            self._referee.tick(self._clock.now())
            self._play.drop_blocked()
            self._workers.drop_quiet()
            files.look()
            if not self._referee.matches and gc.get_count()[0] > _IDLE_GARBAGE:
                gc.collect()

    async def _keep_in_touch(self) -> None:
        """Tell SQL who is here, and learn of revoked tokens and other arbiters."""
        told: dict[int, int] | None = None
        registrations = 0
        while True:
            self._streams_changed.clear()
            counts = {
                presence.version: len(presence.live())
                for presence in self._referee.presences.values()
                if presence.live() and not (presence.sandbox or presence.sitting)
            }
            self._metrics.bots_online.set(len(counts))
            self._metrics.streams.set(len(self._referee.streams))
            self._metrics.games_in_flight.set(len(self._referee.games.by_handle))
            stale = counts != told or registrations != self._heartbeat.registrations
            registrations = self._heartbeat.registrations
            in_use = set(self._play.tokens.values())
            try:
                arbiters, revoked = await asyncio.to_thread(
                    self._sync, counts if stale else None, in_use
                )
            except UnavailableError as error:
                self._heartbeat.report_outage(error)
                told = None
            else:
                told = counts
                self._play.set_arbiters(arbiters)
                self._play.close_revoked(revoked)
            await asyncio.sleep(0.05)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1 if self._referee.matches else 2):
                    await self._streams_changed.wait()

    def _sync(self, counts: dict[int, int] | None, in_use: set[int]) -> tuple[list[str], set[int]]:
        if counts is not None:
            with self._database.write(shared=True) as session:
                processes.set_presence(session, self._heartbeat.id, counts)
        with self._database.read() as session:
            arbiters = [each.target for each in processes.arbiters(session).values()]
            return arbiters, tokens.ended(session, in_use)

    async def _wind_down(self) -> None:
        """Finish what can be finished, and hand back the rest before any stream is closed."""
        self._play.stopping = self._workers.stopping = True
        await self._health.enter_graceful_shutdown()
        await asyncio.to_thread(self._heartbeat.announce_stopping)
        deadline = time.monotonic() + DRAIN_SECONDS
        while any(link.matches for link in self._workers.links) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        self._workers.call_off_all()
        if self._workers.links:
            await asyncio.sleep(0.2)
        others = [target for target in self._play.arbiters if target != self._address.target]
        for number, stream in enumerate(list(self._referee.streams)):
            # A bot that came before the other arbiters did would not know of them.
            stream.redirect = others[number % len(others)] if others else ""
            error = None if others else UnavailableError("The arbiter is stopping.")
            self._referee.close(stream, error, self._clock.now())
