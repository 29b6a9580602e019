"""What becomes of running matches: their reports, their endings, their sandboxes' deaths."""

import logging
import queue
import time

from unoarena.errors import UnavailableError
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.store.database import Database
from unoarena_server.store.models import Tournament
from unoarena_server.store.reasons import Stop, StopReason
from unoarena_server.tournaments.lifecycle import sittings, trials
from unoarena_workers.matches import commits
from unoarena_workers.matches.connections import Connections
from unoarena_workers.matches.deaths import Blame, Death
from unoarena_workers.matches.hosting import Hosting, SandboxKey
from unoarena_workers.matches.leased import LeasedMatch, LeasedMatches
from unoarena_workers.matches.leases import Contender

log = logging.getLogger(__name__)

_MOST_LOGGED = 10


class ReportHandler:
    def __init__(
        self, database: Database, connections: Connections, leased: LeasedMatches, hosting: Hosting
    ) -> None:
        self._database = database
        self._connections = connections
        self._leased = leased
        self._hosting = hosting

    def gather(self, seconds: float) -> None:
        """Wait this long for reports, and act on them."""
        # Asked first, so that all that a link delivered before it broke is stored.
        broken = self._connections.broken()
        reports = self._collect(seconds)
        ended = [(held, report) for held, report in reports if report.ending]
        # Before the result, so that whoever waits for a verdict finds the output there too.
        self._hosting.store_output({key for held, _ in ended for key in held.hosted.values()})
        self._leased.store_grace()
        self._leased.commit(
            [(held, r) for held, r in reports if r.logs or r.ending == pb.ENDING_FINISHED]
        )
        self._end(ended)
        for arbiter in broken:
            self._lose(arbiter)

    def watch_sandboxes(self) -> None:
        users = {user: held for held in self._leased for user in held.hosted.items()}
        for (player, key), held in users.items():
            if held not in self._leased or not (death := self._hosting.death(key)):
                continue
            if death.blame is Blame.ARENA or held.lease.is_trial or not held.gathered:
                self._end_without(player, key, death)
                continue
            try:
                # Like any bot, it has its grace in which to come back.
                self._hosting.restart(key, death.sentence)
            except UnavailableError as error:
                log.warning("%s", error, extra={**held.lease.about, "bot": player.name})
                self._leased.give_back(h for h in self._leased if player in h.lease.players)

    def _collect(self, seconds: float) -> list[tuple[LeasedMatch, pb.Report]]:
        """Reports gather for a while, so that commits are few, unless all is about to end."""
        found = []
        inbox, still_open = self._connections.inbox, set(self._leased.by_match)
        deadline = time.monotonic() + (seconds if still_open else 0)
        while (left := deadline - time.monotonic()) > 0 or not inbox.empty():
            try:
                report = inbox.get(timeout=max(0, left))
            except queue.Empty:
                break
            held = self._leased.by_match.get(report.match)
            if held is None or held.lease.number != report.lease:
                continue
            held.missing = [held.lease.players[position] for position in report.missing]
            held.gathered = report.gathered
            held.away = list(report.away) or held.away
            if report.logs or report.ending:
                found.append((held, report))
            if report.ending:
                still_open.discard(report.match)
                if not still_open:
                    break
        return found

    def _end(self, ended: list[tuple[LeasedMatch, pb.Report]]) -> None:
        handed_back = []
        for held, report in ended:
            if held not in self._leased:
                continue
            absent = {player: held.hosted[player] for player in held.missing if player.hosted}
            if report.ending == pb.ENDING_FINISHED:
                self._leased.forget(held)
                for key in absent.values():
                    self._hosting.stop(key)
            elif report.ending == pb.ENDING_ABANDONED or (
                report.ending == pb.ENDING_NOT_GATHERED and any(p.person for p in held.missing)
            ):
                self._close_sitting(held, Stop(StopReason.ABANDONED))
                self._leased.forget(held)
            elif report.ending == pb.ENDING_NOT_GATHERED and (
                late := [p for p in absent if not self._hosting.may_yet_start(absent[p])]
            ):
                key = absent[late[0]]
                self._end_without(late[0], key, self._hosting.too_slow(key))
            elif report.ending == pb.ENDING_FAILED:
                self._leased.give_back([held], failed=True)
            else:
                handed_back.append(held)
        self._leased.give_back(handed_back)

    def _close_sitting(self, held: LeasedMatch, stop: Stop) -> None:
        with self._database.write() as session:
            sittings.close(session, held.lease.tournament, stop)

    def _lose(self, arbiter: str) -> None:
        matches = [held for held in self._leased if held.lease.arbiter == arbiter]
        had_worked = self._connections.drop(arbiter, in_use=bool(matches))
        for held in matches[:_MOST_LOGGED] if had_worked else ():
            log.info(
                "Its arbiter is gone. Games in flight are dealt again.", extra=held.lease.about
            )
        # One of these matches may be what brought the arbiter down.
        self._leased.give_back(matches, failed=had_worked)

    def _end_without(self, player: Contender, key: SandboxKey, death: Death) -> None:
        """An uploaded bot that cannot run loses its trial, or the matches that wait for it.

        If the arena is to blame, they are queued again instead.
        """
        reason = death.sentence
        if death.blame is Blame.ARENA:
            log.warning("%s Its matches are queued again.", reason, extra={"bot": player.name})
            self._hosting.stop(key)
            self._hosting.report(key, "The arena lost this run, and does not blame the bot.")
            self._leased.give_back(held for held in self._leased if player in held.lease.players)
            return
        waiting = [
            held
            for held in self._leased
            if player in held.lease.players and (held.lease.is_trial or not held.gathered)
        ]
        self._hosting.stop(key)
        self._hosting.report(key, reason)
        walkovers = []
        for held in waiting:
            lease = held.lease
            if lease.is_trial:
                with self._database.write() as session:
                    trials.fail(session, session.get_one(Tournament, lease.tournament), reason)
            elif lease.is_sitting:
                # The reason may quote the bot's code, which is not the person's to read.
                stop = Stop(StopReason.COULD_NOT_START, detail=f"{player.name} did not load.")
                self._close_sitting(held, stop)
            else:
                walkovers.append((held, commits.walkover(lease, lease.players.index(player))))
        self._leased.commit(walkovers)
        self._leased.abandon(waiting)
