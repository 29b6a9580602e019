"""A tournament's results as files."""

import io
import json
import threading
from collections.abc import AsyncIterator, Iterator
from dataclasses import fields

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar
from sqlalchemy import select
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from unoarena import records
from unoarena._core.game_log import GameLog, exported
from unoarena._core.luck import adjusted_columns
from unoarena._core.spreadsheet import readable, write_csv
from unoarena._core.states import MatchState, progress
from unoarena.errors import LimitError
from unoarena_server.site.headers import saved_as
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import tournaments
from unoarena_server.store import games as stored_games
from unoarena_server.store.database import Database
from unoarena_server.store.models import Match
from unoarena_server.tournaments.lifecycle import standings

MOST_EXPORTS = 64
_GAMES_AT_ONCE = 50
_STATUS = "tournament_status"
_LEFT_OUT = ("fingerprint", "received_at", "adjusted", "adjusted_elo")
_FIELDS = [each.name for each in fields(records.Standing) if each.name not in _LEFT_OUT]
# Columns keep their places, so a ladder's come after the status.
_COLUMNS = [*_FIELDS[: _FIELDS.index("elo")], _STATUS, *_FIELDS[_FIELDS.index("elo") :]]

_exports = threading.BoundedSemaphore(MOST_EXPORTS)
_turns: RunVar[CapacityLimiter] = RunVar("exports")
_to_json = json.JSONEncoder(separators=(",", ":")).encode


def _rows(request: PageRequest, tournament: tournaments.Summary) -> list[dict[str, object]]:
    shown = tournament.row
    status = progress(shown.state, shown.games, shown.planned_games)
    return [
        {column: getattr(row, column, None) for column in _COLUMNS}
        | {"place": row.place or None, _STATUS: status}
        | adjusted_columns(row)
        for row in standings.read(request.session, shown)
        if not row.variant or len(tournament.spec.variants) > 1
    ]


def standings_json(request: PageRequest) -> Response:
    tournament = tournaments.find(request)
    return JSONResponse(
        _rows(request, tournament), headers=saved_as(f"{tournament.row.name}-standings.json")
    )


def standings_csv(request: PageRequest) -> Response:
    tournament, file = tournaments.find(request), io.BytesIO()
    rows = (map(readable, row.values()) for row in _rows(request, tournament))
    write_csv(file, [*_COLUMNS, *adjusted_columns(None)], rows)
    headers = saved_as(f"{tournament.row.name}-standings.csv")
    return Response(file.getvalue(), headers=headers, media_type="text/csv")


class _Export(StreamingResponse):
    """Unpacking logs keeps a core busy, so exports take turns. One that is not read takes none."""

    def __init__(self, lines: Iterator[str], headers: dict[str, str]) -> None:
        super().__init__(self._in_turn(lines), headers=headers, media_type="application/jsonl")

    async def _in_turn(self, lines: Iterator[str]) -> AsyncIterator[str]:
        while (part := await to_thread.run_sync(next, lines, None, limiter=_turn())) is not None:
            yield part

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _exports.acquire(blocking=False):
            raise LimitError(
                f"{MOST_EXPORTS} downloads of games are under way, which is the limit. "
                "Try again in a minute, or run: unoarena export games"
            )
        try:
            await super().__call__(scope, receive, send)
        finally:
            _exports.release()


def _turn() -> CapacityLimiter:
    if _turns.get(None) is None:
        _turns.set(CapacityLimiter(1))
    return _turns.get()


def games(request: PageRequest) -> Response:
    tournament = tournaments.find(request)
    wanted = request.http.method != "HEAD"
    lines = _lines(request.database, tournament.row.id) if wanted else iter(())
    return _Export(lines, saved_as(f"{tournament.row.name}-games.jsonl"))


def _lines(database: Database, tournament: int) -> Iterator[str]:
    """Each part is read on its own, so that a slow download holds no connection to SQL."""
    played = select(Match).where(Match.tournament_id == tournament, Match.played > 0)
    played = played.where(Match.state != MatchState.VOID).order_by(Match.id).limit(1)
    first, after = 0, 0
    while True:
        with database.read() as session:
            match = session.scalar(played.where(Match.id >= first))
            if match is None:
                return
            after = after if match.id == first else 0
            part = list(stored_games.of_match(session, match, after, _GAMES_AT_ONCE))
            after += _GAMES_AT_ONCE
            first, after = (match.id, after) if after < match.played else (match.id + 1, 0)
        yield "".join(
            _to_json(exported(GameLog.from_bytes(game.log), game)) + "\n"
            for game in part
            if game.log
        )
