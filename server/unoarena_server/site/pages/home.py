"""The front page."""

from collections.abc import Sequence

from sqlalchemy import func, select
from starlette.responses import Response

from unoarena._core.states import TournamentState
from unoarena_server.bots.descriptions import IS_LISTED
from unoarena_server.site import charts
from unoarena_server.site.activity import WINDOW_SECONDS
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import bots, tournaments
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Tournament, TournamentKind

_LISTED = 6
_MOST_ONLINE = 24


def show(request: PageRequest) -> Response:
    session = request.session

    def listed(*states: TournamentState, started: bool = True) -> list[tournaments.Summary]:
        query = select(Tournament).where(tournaments.PUBLIC, among(Tournament.state, states))
        if TournamentState.FINISHED in states:
            query = query.where(tournaments.without_a_later_run(TournamentState.FINISHED))
        if started:
            query = query.where(Tournament.started_at.is_not(None))
            query = query.order_by(Tournament.started_at.desc())
        else:
            query = query.where(Tournament.started_at.is_(None))
            query = query.order_by(Tournament.state == TournamentState.PAUSED, Tournament.due_at)
        rows = session.scalars(query.order_by(Tournament.id.desc()).limit(_LISTED))
        return [tournaments.summarise(request, row) for row in rows]

    running, finished = (
        listed(TournamentState.RUNNING, TournamentState.PAUSED),
        listed(TournamentState.FINISHED),
    )
    totals = select(func.count(), func.sum(Tournament.games))
    held, games = session.execute(
        totals.where(Tournament.kind.in_((TournamentKind.TOURNAMENT, TournamentKind.LADDER)))
    ).one()
    online = bots.online(session)
    rates = request.activity.rates()
    return request.render(
        "home",
        running=running,
        upcoming=listed(TournamentState.SCHEDULED, TournamentState.PAUSED, started=False),
        finished=finished,
        leaders=request.leaders.of(session, [each.row for each in running + finished]),
        tournament_count=held,
        game_count=int(games or 0),
        bot_count=session.scalar(select(func.count(Bot.id)).where(IS_LISTED)),
        online=online[:_MOST_ONLINE],
        online_count=len(online),
        minutes=WINDOW_SECONDS // 60,
        games=_chart([(rate.age, rate.games) for rate in rates]),
        decisions=_chart([(rate.age, rate.decisions) for rate in rates]),
    )


def _chart(rates: Sequence[tuple[float, float]]) -> tuple[float, charts.Plot]:
    """The latest rate, and the plot of them all."""
    points = [(1 - age / WINDOW_SECONDS, rate, 0.0, rate) for age, rate in rates]
    axis = charts.scale([0.0, *(rate for _, rate in rates)], 10, steps=3)
    return rates[-1][1] if rates else 0.0, charts.plot(points, axis)
