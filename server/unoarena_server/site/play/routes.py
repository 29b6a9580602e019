"""The addresses under /play."""

from unoarena_server.site.play import game, lobby
from unoarena_server.site.route import Route

ROUTES = [
    Route("/play", lobby.show, needs="guest"),
    Route("/play", lobby.open_table, "POST", needs="guest"),
    Route("/play/{table}", game.show, needs="guest"),
    Route("/play/{table}/state.json", game.state, needs="guest"),
    Route("/play/{table}/move", game.move, "POST", needs="guest", once=False),
    Route("/play/{table}/leave", game.leave, "POST", needs="guest"),
]
