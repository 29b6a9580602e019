"""Logs of games that are played here and now."""

from unoarena import Game, GameLog, testing


def played(bots, seed, names=None, variant="wilderness", **settings):
    game = Game(variant, len(bots), seed=seed, **settings)
    testing.play(game, bots, seed=seed)
    return GameLog.from_game(game, names or "abcdefghij"[: len(bots)], str(seed))


def at_random(game, rng, leaving=0.0):
    """Any legal action, but mostly a card, and now and then a seat leaves."""
    while not game.over:
        legal = game.legal_actions()
        if rng.random() < leaving:
            game.leave(game.seat)
        else:
            game.apply(rng.choice(legal[:-1] if legal[0].card and rng.random() < 0.9 else legal))
    return GameLog.from_game(game, "abcdefghij"[: game.seats])
