"""An arena's database without its processes: the test passes the time in and decides who wins."""

from dataclasses import replace
from datetime import timedelta

from sqlalchemy import select, update

from tests.support.arena import toml
from tests.support.played import played
from unoarena.bots import Greedy
from unoarena_server.accounts import tokens, users
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.internal.v1 import referee_pb2
from unoarena_server.ratings import leaderboard, refit
from unoarena_server.runtime import processes
from unoarena_server.runtime.settings import Queue
from unoarena_server.store import games
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Bot, Game, Match, Process, Tournament, Version
from unoarena_server.tournaments.file.parsing import parse_spec
from unoarena_server.tournaments.lifecycle import (
    creation,
    entry_list,
    legs,
    lookup,
    standings,
    starts,
    trials,
    wording,
)
from unoarena_server.tournaments.lifecycle.legs import Next
from unoarena_workers.matches import commits, leases

TEACHER = Caller(token=0, account=0, name="teacher", role="organiser")
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def by_name(versions):
    """The first in the alphabet is the strongest, and wins three games in four."""
    first, second, *_ = sorted(versions)
    return [versions.index(each) for each in (first, first, second, first)]


class Office:
    def __init__(self, database):
        self.database = database
        self.now = utc_now().replace(microsecond=0)

    def add(self, *names, group="", hosted=False, at=None):
        """A new version of each bot. An upload is left on trial."""
        with self.database.write() as session:
            for name in names:
                owner = name.partition("/")[0]
                account = users.lookup(session, owner) or users.add(session, owner, "author", group)
                bot = registry.own_bot(session, Caller(0, account.id, owner, "author"), name)
                version = registry.add_version(session, bot, f"{name} {utc_now()}", hosted)
                if hosted:
                    trials.create(session, bot, version)
                registry.choose(session, bot, version, at or self.now)

    def upload(self, name, *, passes=True, at=None):
        """A new upload, taken through its trial."""
        self.add(name, hosted=True, at=at)
        self.end_trial(name, passes=passes)

    def end_trial(self, name, *, passes=True):
        with self.database.read() as session:
            waiting = select(Tournament.name).filter_by(kind="trial", state="scheduled")
            trial = session.scalar(waiting.where(Tournament.name.startswith(f"trial/{name}@")))
        self.start(trial, utc_now())
        if passes:
            self.finish(trial)
        else:
            with self.database.write() as session:
                trials.fail(session, lookup.find(session, trial), "It raised SecretError.")

    def plan(self, entrants, **fields):
        fields = {"name": "cup", "variants": ["wilderness"], "games": 8, **fields}
        spec = parse_spec(toml({"entrants": entrants, **fields}))
        with self.database.read() as session:
            return creation.plan(session, spec, {}, self.now)

    def create(self, entrants, **fields):
        plan = self.plan(entrants, **fields)
        with self.database.write() as session:
            return creation.create(session, TEACHER, plan).name

    def edit(self, entrants, **fields):
        plan = self.plan(entrants, **fields)
        with self.database.write() as session:
            creation.update(session, TEACHER, plan)

    def do(self, action, name, *arguments):
        """One of an organiser's actions on a tournament."""
        with self.database.write() as session:
            return action(session, TEACHER, lookup.find(session, name), *arguments)

    def manage(self, action, name, *arguments):
        """One of an organiser's actions on an account."""
        with self.database.write() as session:
            return action(session, TEACHER, users.find(session, name), *arguments)

    def caller(self, name):
        with self.database.write() as session:
            return tokens.find(session, tokens.issue(session, users.find(session, name).id)[1])

    def retire(self, name):
        with self.database.write() as session:
            registry.retire(session, registry.find(session, name))

    def revoke(self, name):
        self.manage(lambda session, _, account: users.revoke(session, account), name)

    def entries(self, name="cup", reader=TEACHER):
        with self.database.read() as session:
            return {each.author: each for each in entry_list.for_reader(session, reader, name)}

    def connect_all(self, *but):
        """Make every version look connected, to processes that have just been heard from."""
        with self.database.write() as session:
            place = {"host": "here", "pid": 1, "metrics": ""}
            for role in ("arbiter", "worker", "scheduler"):
                session.merge(Process(id=role, role=role, queues=",".join(Queue), **place))
            session.flush()
            session.execute(update(Process).values(seen_at=utc_now()))
            present = select(Version.id).join(Bot).where(Bot.name.not_in(but))
            processes.set_presence(session, "arbiter", dict.fromkeys(session.scalars(present), 1))

    def id(self, name):
        with self.database.read() as session:
            return lookup.find(session, name).id

    def start(self, name, now=None):
        """Start it if it is due, and pair it."""
        key = self.id(name)
        with self.database.write() as session:
            starts.start_if_due(session, key, now or self.now)
        self.advance(name)
        return self.show(name)

    def advance(self, name):
        key = self.id(name)
        step = None
        while step is not Next.NOTHING:
            step = legs.advance(self.database, key, rated=step is Next.RATE)
            if step is Next.RATE:
                with self.database.read() as session:
                    pools = lookup.pools_of(session, key)
                refit.refit(self.database, pools, settled=True)

    def lease(self, name, most=None):
        queued = select(Match.id).filter_by(tournament_id=self.id(name), state="queued")
        with self.database.write() as session:
            ids = session.scalars(queued.order_by(Match.id).limit(most)).all()
            return leases.take(session, ids)

    def commit(self, held, winners=by_name, absent=None, leaves_after=0):
        """Report whole matches; return those that were refused."""
        reports = []
        for lease in held:
            names = [player.name for player in lease.players]
            if absent in names and not leaves_after:
                reports.append((lease, commits.walkover(lease, names.index(absent))))
                continue
            count, ones = lease.planned - lease.played, [1] * len(names)
            missing = [names.index(absent)] if absent in names else []
            count = leaves_after if missing else count
            report = referee_pb2.Report(
                missing=missing,
                first=lease.played + 1,
                ending=referee_pb2.ENDING_FINISHED,
                winners=(winners(names) * count)[:count],
                logs=[b"log"] * count,
                decisions=[10 * count] * len(names),
                seconds=[0.01] * len(names),
                slowest=ones,
            )
            reports.append((lease, report))
        with self.database.write(shared=not commits.needs_a_turn(reports)) as session:
            return commits.commit(session, reports)

    def give_real_logs(self, name, bots=(Greedy, Greedy)):
        """In place of the stand-ins that `commit` stores. Their winners are not the stored ones."""
        with self.database.write() as session:
            for game in session.scalars(
                select(Game).join(Match).filter_by(tournament_id=lookup.find(session, name).id)
            ):
                names = games.players(session, game.match_id)
                log = played(bots, 1000 * game.match_id + game.number, names)
                game.log = replace(log, id=f"{game.match_id}-{game.number}").to_bytes()

    def play_leg(self, name, **how):
        assert not self.commit(self.lease(name), **how)
        self.advance(name)

    def finish(self, name, **how):
        self.start(name)
        for _ in range(30):
            if self.show(name).over:
                return self.show(name)
            self.play_leg(name, **how)
        raise AssertionError(f"{name} does not end: {self.show(name)}")

    def run(self, entrants, **fields):
        return self.finish(self.create(entrants, **fields))

    def show(self, name, reader=TEACHER):
        key = self.id(name)
        if self.row(name).started_at:
            standings.refresh(self.database, key)
        with self.database.read() as session:
            row = lookup.find(session, name)
            return lookup.to_record(session, reader, row, standings.read(session, row))

    def row(self, name):
        with self.database.read() as session:
            return lookup.find(session, name)

    def waits_for(self, name):
        """Its own reason. `show` would name the arena's processes first, and none runs here."""
        return wording.waiting_for(self.row(name).wait)

    def entered(self, name):
        """The versions, in the order of the standings: before any game, that of the seeds."""
        return [f"{row.bot}@{row.version}" for row in self.show(name).standings]

    def matches(self, name):
        with self.database.read() as session:
            tournament = lookup.find(session, name)
            query = select(Match).filter_by(tournament_id=tournament.id).order_by(Match.id)
            return lookup.describe_matches(session, tournament, query)

    def names(self):
        with self.database.read() as session:
            listed = select(Tournament.name).where(Tournament.kind != "trial")
            return list(session.scalars(listed.order_by(Tournament.id)))

    def ratings(self):
        with self.database.read() as session:
            stale = refit.stale_pools(session)
        refit.refit(self.database, stale, settled=True)
        with self.database.read() as session:
            return {f"{r.bot}@{r.version}": r for r in leaderboard.ratings(session)}

    def set_pace(self, name, seconds):
        with self.database.write() as session:
            bot = registry.find(session, name)
            for version in session.scalars(select(Version).filter_by(bot_id=bot.id)):
                version.decisions, version.seconds = 1000, 1000 * seconds

    def versions(self, *names):
        """The ids of these bots' versions."""
        with self.database.read() as session:
            return session.scalars(select(Version.id).join(Bot).where(Bot.name.in_(names))).all()

    def mark_hosted(self, *names, **fields):
        """Make uploads of them, without the time that their trials would take."""
        chosen = Version.id.in_(self.versions(*names))
        with self.database.write() as session:
            session.execute(update(Version).where(chosen).values(hosted=True, **fields))
