"""Describing bots and versions."""

from sqlalchemy import and_, exists, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.states import UNFINISHED, VersionState
from unoarena_server.bots import registry
from unoarena_server.ratings import leaderboard
from unoarena_server.runtime import processes
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.store.models import (
    PERSON,
    Account,
    Bot,
    Entrant,
    Game,
    Player,
    Sitting,
    Strike,
    Tournament,
    TournamentKind,
    Version,
)

IS_LISTED = and_(Bot.name != PERSON, ~exists().where(Account.id == Bot.owner_id, Account.removed))
"""The bots that lists and counts show. What stands for a person is no bot."""

_RECENT = 5


class Online:
    """Which versions could play now."""

    def __init__(self, session: Session) -> None:
        self._connected = processes.presence(session)
        self._hosting = any(not w.sandbox_problem for w in processes.alive(session, "worker"))
        self._fleet = Fleet.live(session)

    def __contains__(self, version: Version) -> bool:
        if version.hosted:
            equipped = not version.needs or bool(
                self._fleet.routes(version.needs.split(), [version.id])
            )
            return self._hosting and equipped and version.state == VersionState.READY
        return version.id in self._connected


def summaries(
    session: Session, offset: int = 0, limit: int | None = None
) -> list[records.BotSummary]:
    online = Online(session)
    current = and_(Version.bot_id == Bot.id, leaderboard.IS_CURRENT)
    query = select(Bot, Version).outerjoin(Version, current).order_by(Bot.name)
    rows = session.execute(query.where(IS_LISTED).offset(offset).limit(limit))
    return [summary(bot, version, online) for bot, version in rows]


def summary(bot: Bot, current: Version | None, online: Online) -> records.BotSummary:
    return records.BotSummary(
        bot=bot.name,
        version=bot.current,
        online=current is not None and current in online,
        hosted=current is not None and current.hosted,
        retired=bot.retired,
    )


def describe(session: Session, bot: Bot, version: Version, online: Online) -> records.Version:
    """Tracebacks are among the details, so this is for the bot's author and organisers."""
    needing = select(Tournament.name).join(Entrant).where(Entrant.version_id == version.id)
    needing = needing.where(
        Tournament.state.in_(UNFINISHED), Tournament.kind == TournamentKind.TOURNAMENT
    )
    trial = session.scalar(select(Tournament).filter_by(name=registry.trial_name(bot, version)))
    return records.Version(
        bot=bot.name,
        version=version.number,
        fingerprint=version.fingerprint,
        hosted=version.hosted,
        state=version.state,
        verdict=version.verdict,
        received_at=version.received_at,
        current=version.number == bot.current,
        online=version in online,
        strikes=version.strikes,
        mean_seconds=version.seconds / max(1, version.decisions),
        ratings=tuple(leaderboard.ratings(session, Version.id == version.id)),
        needed_by=tuple(session.scalars(needing.where(~Entrant.disqualified))),
        recent_losses=tuple(recent_losses(session, version.id)),
        recent_strikes=tuple(recent_strikes(session, version.id)),
        trial_games=trial.games if trial else 0,
        trial_planned_games=trial.planned_games if trial else 0,
        language=version.language or "",
    )


def recent_strikes(session: Session, version: int, count: int = _RECENT) -> list[records.Strike]:
    query = select(Strike).filter_by(version_id=version).order_by(Strike.id.desc()).limit(count)
    return [
        records.Strike(
            game=f"{row.match_id}-{row.game}",
            seat=row.seat,
            move=row.move,
            reason=row.reason,
            seconds=row.seconds,
            detail=row.detail,
            forfeit=row.forfeit,
        )
        for row in session.scalars(query)
    ]


def recent_losses(session: Session, version: int, count: int = _RECENT) -> list[str]:
    """The last game that it lost in each of its latest matches."""
    played = select(Player.match_id, Player.position).filter_by(version_id=version)
    played = played.where(~exists().where(Sitting.match_id == Player.match_id))
    played = played.where(Player.decisions > 0).order_by(Player.match_id.desc()).limit(count)
    losses = []
    for match, position in session.execute(played).all():
        lost = select(Game.number).where(Game.match_id == match, Game.winner != position)
        if number := session.scalar(lost.order_by(Game.number.desc()).limit(1)):
            losses.append(f"{match}-{number}")
    return losses
