"""The gRPC edge of a worker's stream: orders in, reports out."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

import grpc

from unoarena.errors import PermissionDeniedError, UnoArenaError
from unoarena_server.api.gate import Gate, refuse
from unoarena_server.arbiter.clock import Clock
from unoarena_server.arbiter.referee import Referee
from unoarena_server.arbiter.reports import take_report
from unoarena_server.arbiter.state import WORKER_GONE, Link
from unoarena_server.internal.v1 import referee_pb2 as pb

log = logging.getLogger(__name__)

_REPORT_EVERY = 0.05
_PING_EVERY = 0.5

Context = grpc.aio.ServicerContext[Any, Any]


class RefereeService:
    def __init__(self, referee: Referee, clock: Clock, gate: Gate) -> None:
        self._referee = referee
        self._clock = clock
        self._gate = gate
        self.links: set[Link] = set()
        self.stopping = False

    def handler(self) -> grpc.GenericRpcHandler:
        method = grpc.stream_stream_rpc_method_handler(
            self._run_matches,
            pb.RunMatchesRequest.FromString,
            pb.RunMatchesResponse.SerializeToString,
        )
        service = pb.DESCRIPTOR.services_by_name["RefereeService"].full_name
        return grpc.method_handlers_generic_handler(service, {"RunMatches": method})

    def drop_quiet(self) -> None:
        """Stop playing for a worker that has frozen. Its leases are running out anyway."""
        for link in self.links:
            if self._clock.now() - link.heard_at > WORKER_GONE:
                self._call_off(link)

    def call_off_all(self) -> None:
        for link in self.links:
            self._call_off(link)

    async def _run_matches(self, _: object, context: Context) -> None:
        try:
            if not (await self._gate.admit(context)).is_arena:
                raise PermissionDeniedError("Only the arena's own workers may run matches.")
        except UnoArenaError as error:
            await refuse(context, error)
        urgent = asyncio.Event()
        link = Link(self._clock.now(), urgent.set)
        for other in self.links:
            if other.matches:
                link.follow(other, link.heard_at)
        self.links.add(link)
        failed: list[pb.Report] = []
        reader = asyncio.create_task(self._read(link, context, failed))
        try:
            quiet = _PING_EVERY
            while not reader.done():
                reports = failed + self._reports(link)
                failed.clear()
                measure, link.to_measure = link.to_measure, set()
                urgent.clear()
                if reports or measure or quiet >= _PING_EVERY:
                    await context.write(pb.RunMatchesResponse(reports=reports, measure=measure))
                    quiet = 0.0
                with suppress(TimeoutError):
                    async with asyncio.timeout(_REPORT_EVERY):
                        await urgent.wait()
                quiet += _REPORT_EVERY
            reader.result()
        except grpc.aio.BaseError:
            pass
        finally:
            reader.cancel()
            self.links.remove(link)
            self._call_off(link)

    def _reports(self, link: Link) -> list[pb.Report]:
        reports = []
        for match in list(link.matches.values()):
            if report := take_report(match):
                reports.append(report)
            if match.ending:
                del link.matches[match.id]
        return reports

    async def _read(self, link: Link, context: Context, failed: list[pb.Report]) -> None:
        referee = self._referee
        while isinstance(request := await context.read(), pb.RunMatchesRequest):
            now = self._clock.now()
            link.hear(now)
            for usage in request.usage:
                referee.measured(usage, link, now)
            for key in request.cancel:
                if match := link.matches.pop(key, None):
                    referee.end(match, pb.ENDING_HANDED_BACK)
            for order in request.start:
                try:
                    referee.start(order, link, now)
                except Exception:
                    # One match that cannot start must not take the worker's others with it.
                    log.exception("A match could not be started.", extra={"match": order.match})
                    failed.append(
                        pb.Report(match=order.match, lease=order.lease, ending=pb.ENDING_FAILED)
                    )
            for key in link.matches if self.stopping else request.drain:
                if key in link.matches:
                    referee.drain(link.matches[key])
            for version, address in request.redirect.items():
                referee.redirect(version, address, now)
            referee.settle()

    def _call_off(self, link: Link) -> None:
        for match in link.matches.values():
            self._referee.end(match, pb.ENDING_HANDED_BACK)
        self._referee.settle()
