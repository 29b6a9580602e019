"""An upload's trial: a small rated tournament against `random`, and its verdict."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena._core.elo import ANCHOR
from unoarena._core.hosted_output import NEW_TRIAL
from unoarena._core.programs.languages import silence_advice
from unoarena._core.states import UNFINISHED, TournamentState, VersionState
from unoarena.rules import VARIANTS, get_variant
from unoarena_server.accounts import audit
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import output, registry, uploads
from unoarena_server.ratings import pools
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import (
    Bot,
    Entrant,
    Match,
    Player,
    Strike,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.store.reasons import Stop, StopReason, WaitReason
from unoarena_server.store.variants import store_variant
from unoarena_server.tournaments.lifecycle import waits, wording
from unoarena_server.tournaments.lifecycle.control import call_off, resume
from unoarena_server.tournaments.spec import Stage, TournamentSpec

GAMES_AN_EDITION = 100
STRIKES_FORGIVEN = 3
"""For a pause of the machine's. A bug shows far more often."""


def create(session: Session, bot: Bot, version: Version) -> None:
    for name in VARIANTS:
        store_variant(session, get_variant(name))
    stage = Stage("trial", "round-robin", GAMES_AN_EDITION, seeding="listed")
    entrants = (f"{bot.name}@{version.number}", ANCHOR)
    spec = TournamentSpec(
        registry.trial_name(bot, version), VARIANTS, (stage,), stage.games, bots=entrants
    )
    session.add(
        Tournament(
            name=spec.name,
            kind=TournamentKind.TRIAL,
            state=TournamentState.SCHEDULED,
            spec=spec.to_json(),
            due_at=database_now(session),
            planned_games=stage.games * len(VARIANTS),
        )
    )


def retry(session: Session, caller: Caller, bot: Bot, version: Version) -> bool:
    """Give a failed version a new trial, and say whether it got one. It is safe to repeat.

    Its selections stay, so a deadline still goes by when it was first received.
    """
    last = _latest(session, bot, version)
    if version.state == VersionState.READY or last is None:
        return False
    if last.state in UNFINISHED:
        # Only the arena pauses a trial, after failures of its own.
        if last.state == TournamentState.PAUSED:
            resume(session, caller, last)
        return False
    if bot.owner_id in caller.owners.values():
        uploads.check_quota(session, bot, database_now(session))
        registry.check_place(session, bot)
    last.name = f"{last.name}/{last.id}"
    session.flush()
    version.state, version.verdict = VersionState.TRIAL, ""
    create(session, bot, version)
    output.add_output(session, version.id, NEW_TRIAL)
    audit.record(session, caller, uploads.RETRY, bot.name, f"version {version.number}")
    return True


def waiting_for(session: Session, bot: Bot, version: Version) -> str:
    """What holds up a version's trial, if that is its build or somebody must step in."""
    trial = _latest(session, bot, version) if version.state == VersionState.TRIAL else None
    if trial and trial.state == TournamentState.PAUSED:
        return f"`unoarena bot retry {bot.name}@{version.number}`. {wording.note(trial)}"
    wait = waits.current_wait(session, trial) if trial else None
    worth_telling = wait and (wait.needs_operator or wait.reason is WaitReason.BUILD)
    return wording.waiting_for(wait) if worth_telling else ""


def _latest(session: Session, bot: Bot, version: Version) -> Tournament | None:
    return session.scalar(select(Tournament).filter_by(name=registry.trial_name(bot, version)))


def _candidate(session: Session, trial: Tournament) -> Version:
    entered = select(Version).join(Entrant).where(Entrant.tournament_id == trial.id)
    return session.scalars(entered.where(Version.hosted)).one()


def fault(session: Session, trial: Tournament) -> str | None:
    """Why the trial is lost, as soon as it is."""
    version = _candidate(session, trial)
    in_trial = select(Match.id).where(Match.tournament_id == trial.id)
    own = select(Strike).where(Strike.version_id == version.id, Strike.match_id.in_(in_trial))
    strikes = list(session.scalars(own.order_by(Strike.id).limit(STRIKES_FORGIVEN + 1)))
    if len(strikes) > STRIKES_FORGIVEN or any(strike.forfeit for strike in strikes):
        first = strikes[0]
        cause = first.detail.strip().rpartition("\n")[2][:400]
        if first.reason == "late":
            cause += silence_advice(version.language)
        return f"It got too many strikes. The first, in game {first.match_id}-{first.game}: {cause}"
    left = select(Player).where(Player.match_id.in_(in_trial), Player.absent).limit(1)
    if not session.scalar(left):
        return None
    return f"It stopped answering, and did not come back.{silence_advice(version.language)}"


def fail_version(session: Session, version: Version, reason: str) -> None:
    if trial := _latest(session, session.get_one(Bot, version.bot_id), version):
        fail(session, trial, reason)


def fail(session: Session, trial: Tournament, reason: str) -> None:
    if trial.state in UNFINISHED:
        version = _candidate(session, trial)
        version.state, version.verdict = VersionState.FAILED, reason
        # The reason may quote the bot's code, and anyone can read why a tournament stopped.
        call_off(session, trial, Stop(StopReason.TRIAL_FAILED))
        # Its few lopsided games would blur the field's mean, and so everybody's interval.
        pools.unrate(session, Match.tournament_id == trial.id)


def pass_(session: Session, trial: Tournament) -> None:
    version = _candidate(session, trial)
    own = select(func.sum(Player.wins)).join(Match).where(Player.version_id == version.id)
    wins = int(session.scalar(own.where(Match.tournament_id == trial.id)) or 0)
    version.state = VersionState.READY
    version.verdict = f"It won {wins} of {trial.games} games against {ANCHOR}."
    registry.update_current(session, session.get_one(Bot, version.bot_id))
