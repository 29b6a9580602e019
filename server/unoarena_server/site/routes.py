"""The site's addresses."""

from starlette.convertors import StringConvertor, register_url_convertor

from unoarena_server.site import probes, signing_in
from unoarena_server.site.author import routes as author
from unoarena_server.site.console import routes as console
from unoarena_server.site.pages import (
    bots,
    downloads,
    head_to_head,
    home,
    join,
    knockout,
    leaderboards,
    matches,
    replay,
    tournaments,
    variants,
)
from unoarena_server.site.route import Route


class _TournamentName(StringConvertor):
    regex = "[^/]+(?:/[0-9]+)?"


register_url_convertor("tournament", _TournamentName())

_TOURNAMENT = "/tournaments/{name:tournament}"
_RESULTS = {
    "/": home.show,
    "/tournaments": tournaments.index,
    _TOURNAMENT: tournaments.show,
    f"{_TOURNAMENT}/head-to-head": head_to_head.show,
    f"{_TOURNAMENT}/head-to-head.png": head_to_head.overview,
    f"{_TOURNAMENT}/bracket": knockout.show,
    f"{_TOURNAMENT}/matches": matches.of_tournament,
    f"{_TOURNAMENT}/standings.csv": downloads.standings_csv,
    f"{_TOURNAMENT}/standings.json": downloads.standings_json,
    f"{_TOURNAMENT}/games.jsonl": downloads.games,
    "/matches": matches.of_bot,
    "/matches/{match}": matches.show,
    "/games": replay.go_to,
    "/games/{game}": replay.show,
    "/games/{game}/steps.json": replay.steps_json,
    "/games/{game}/story.json": replay.story_json,
    "/games/{game}/mistakes.json": replay.mistakes_json,
    "/games/{game}/game.json": replay.game_json,
    "/games/{game}/game.txt": replay.transcript,
    "/leaderboards": leaderboards.show,
    "/leaderboards/{variant}": leaderboards.show,
    "/bots": bots.index,
    "/bots/{bot:path}": bots.show,
    "/variants": variants.index,
    "/variants/{variant}": variants.show,
    "/join": join.show,
    "/join/unoarena-proto.zip": join.contract,
    "/join/unoarena/v1/{file}": join.proto,
    "/prometheus/targets": probes.targets,
}

ROUTES = [
    *(Route(path, page, needs="reader") for path, page in _RESULTS.items()),
    # pip cannot sign in, so on a private site this one checks a key in its address.
    Route("/join/sdk/{file}", join.wheel, needs="nothing"),
    *signing_in.ROUTES,
    *author.ROUTES,
    *console.ROUTES,
]
