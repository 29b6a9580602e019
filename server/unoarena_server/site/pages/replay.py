"""A finished game: the viewer's page, its steps, and the game as a file."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Row, select
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from unoarena import records
from unoarena._core.engine import seed_hash
from unoarena._core.game_log import GameLog, exported
from unoarena._core.verification import verify_game
from unoarena.errors import InvalidInputError, LogError, NotFoundError
from unoarena_server.analysis.analyst import GaveUpError, can_analyse
from unoarena_server.site import steps, wording
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import matches
from unoarena_server.store import games
from unoarena_server.store.models import PERSON, Match, Strike, Tournament
from unoarena_server.tournaments.lifecycle import lookup


def _find(request: PageRequest) -> records.StoredGame:
    try:
        return games.find(request.session, request.text("game"))
    except InvalidInputError as error:
        raise NotFoundError(str(error)) from None


def _log(game: records.StoredGame) -> GameLog:
    if not game.log:
        raise NotFoundError(f"The log of game {game.id} has been pruned.")
    try:
        log = GameLog.from_bytes(game.log)
        _ = log.events
    except LogError as error:
        raise NotFoundError(f"Game {game.id} cannot be shown. {error}") from None
    return log


def _seat(request: PageRequest, log: GameLog) -> int | None:
    seat = request.number("seat", -1, least=0)
    if seat >= len(log.bots):
        raise NotFoundError(f"This game has seats 0 to {len(log.bots) - 1}.")
    return None if seat < 0 else seat


def _place(game: records.StoredGame) -> tuple[int, int]:
    match, number = game.id.split("-")
    return int(match), int(number)


def _strikes(
    request: PageRequest, game: records.StoredGame, seat: int | None
) -> Sequence[Row[*tuple[Any, ...]]]:
    """A seat is told of its own only."""
    match, number = _place(game)
    query = select(Strike.seat, Strike.move, Strike.reason, Strike.forfeit)
    query = query.filter_by(match_id=match, game=number).order_by(Strike.id)
    return request.session.execute(query if seat is None else query.filter_by(seat=seat)).all()


def _neighbour(request: PageRequest, match: Match, number: int, bot: str | None) -> str:
    """Another game's address, if there is one. Seats change, so the view follows the bot."""
    if not 1 <= number <= match.played:
        return ""
    seat = None
    if bot:
        with suppress(NotFoundError, ValueError):
            seat = _log(next(games.of_match(request.session, match, number - 1, 1))).bots.index(bot)
    return link("games", f"{match.id}-{number}", seat=seat)


def _fault(request: PageRequest, game: records.StoredGame, match: Match) -> str:
    """Why the game does not verify, by the checks of `unoarena verify`; empty if it does."""
    tournament = request.session.get_one(Tournament, match.tournament_id)
    (record,) = lookup.describe_matches(
        request.session, tournament, select(Match).filter_by(id=match.id)
    )
    try:
        verify_game(game, record, set())
    except LogError as error:
        return str(error)
    return ""


def go_to(request: PageRequest) -> Response:
    return RedirectResponse(link("games", _find(request).id), 303)


def show(request: PageRequest) -> Response:
    game = _find(request)
    match, number = _place(game)
    listed = matches.find(request.session, match)
    log = _log(game) if game.log else None
    seat = _seat(request, log) if log else None
    bot = log.bots[seat] if log and seat is not None else None
    about = {
        "game": game,
        "m": listed,
        "previous": _neighbour(request, listed.match, number - 1, bot),
        "next": _neighbour(request, listed.match, number + 1, bot),
        "person": PERSON,
    }
    if log is None:
        return request.render("pruned", **about)
    return request.render(
        "replay",
        log=log,
        names=steps.names(log.bots),
        seat=seat,
        stand_ins=[each for each in log.stand_ins if seat in (None, each)],
        seed_hash=seed_hash(bytes.fromhex(log.seed)).hex(),
        fault=_fault(request, game, listed.match),
        strikes=_strikes(request, game, seat),
        **about,
    )


def _steps(request: PageRequest) -> list[dict[str, Any]]:
    game = _find(request)
    log = _log(game)
    seat, names = _seat(request, log), steps.names(log.bots)
    try:
        found = list(steps.steps(log, seat))
    except (ValueError, LookupError):
        raise NotFoundError(f"Game {game.id} cannot be shown: its log breaks the rules.") from None
    for strike in _strikes(request, game, seat):
        # The step that follows is what was played for it.
        step = next((each for each in found if each["move"] > strike.move), found[-1])
        why = wording.strike_reason(strike.reason)
        step["text"] = f"Strike: {names[strike.seat]} {why}. {step['text']}"
    return found


def steps_json(request: PageRequest) -> Response:
    return JSONResponse(_steps(request))


def story_json(request: PageRequest) -> Response:
    game = _find(request)
    log = _log(game)
    return _analysed(request, "story", game.log, _seat(request, log), (*steps.names(log.bots),))


def mistakes_json(request: PageRequest) -> Response:
    game = _find(request)
    return _analysed(request, "mistakes", game.log, _seat(request, _log(game)))


def _analysed(request: PageRequest, job: str, *arguments: object) -> Response:
    if not can_analyse():
        raise NotFoundError("This arena draws no graphs, since Numba is not installed on it.")
    try:
        return JSONResponse(request.stories.get(job, *arguments))
    except GaveUpError:
        return Response(status_code=202, headers={"Retry-After": "1"})
    except LogError as error:
        raise NotFoundError(f"This game has no graph. {error}") from None


def transcript(request: PageRequest) -> Response:
    return PlainTextResponse("".join(f"{s['move']:>5}  {s['text']}\n" for s in _steps(request)))


def game_json(request: PageRequest) -> Response:
    game = _find(request)
    return JSONResponse(exported(_log(game), game))
