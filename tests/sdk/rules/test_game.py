"""The Game class as programs use it. tests/compiled runs this on the compiled build too."""

import copy
import pickle
from random import Random

import numpy as np
import pytest

from tests.sdk.rules.stacked import variant
from unoarena import Bot, Game, GameLog, IllegalActionError, Scoring, View
from unoarena.errors import InvalidInputError, UnoArenaError
from unoarena.rules import VARIANTS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "zelde"}, "Did you mean 'zelda'"),
        ({"variant": 3}, "a name or a path"),
        ({"seats": 11}, "2 to 10 seats"),
        ({"seats": "2"}, "whole number"),
        ({"seats": 2.5}, "whole number"),
        ({"dealer": 2}, "seats are 0 to 1"),
        ({"scoring": "point"}, "Did you mean 'points'"),
        ({"scoring": None}, "Unknown scoring"),
        ({"target": 0}, "from 1 to 2000"),
        ({"seed": -1}, "A seed is"),
        ({"seed": "abc"}, "A seed is"),
        ({"seed": 1.5}, "A seed is"),
        ({"deck": ["red-5"]}, "too few"),
        ({"deck": ["red-55"]}, "Did you mean 'red-5'"),
    ],
)
def test_a_wrong_setting_is_named(options, message):
    with pytest.raises(InvalidInputError, match=message):
        Game(**options)


def test_numpy_numbers_serve_as_numbers():
    n = np.int64
    game = Game("zelda", n(3), seed=n(7), dealer=n(1), target=n(50), record=np.True_)
    assert game.events == Game("zelda", 3, seed=7, dealer=1).events
    assert game.view(n(2), np.float32(2)).hand == game.hand(n(2))
    assert type(game.view(n(2)).seat) is int
    game.leave(n(2))
    game.play_out(Random(0))
    GameLog.from_bytes(GameLog.from_game(game, "abc").to_bytes()).verify()


def test_a_seed_is_a_number_bytes_or_hex_and_secret_by_default():
    game = Game(seed=7, scoring=Scoring.POINTS)
    for seed in (game.seed, bytes.fromhex(game.seed)):
        assert Game(seed=seed).events == game.events
    assert Game().seed != Game().seed


@pytest.mark.parametrize("action", ["play nothing", "", None, 0, ["draw"]])
def test_anything_but_a_legal_action_is_refused(action):
    with pytest.raises(IllegalActionError, match="It may: "):
        Game(seed=1).apply(action)


def test_a_finished_game_takes_no_action():
    game = Game(seed=1)
    game.play_out(Random(0))
    with pytest.raises(IllegalActionError, match="the game is over"):
        game.apply("draw")


def repickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, repickled])
@pytest.mark.parametrize("rules", [*VARIANTS, variant(house_rules=["stacking", "seven-o"])])
def test_games_and_views_are_copied_and_pickled_at_any_decision(clone, rules):
    game, rng = Game(rules, 3, seed=2), Random(2)
    while not game.over and len(game.events) < 300:
        view, other = game.view(game.seat), clone(game)
        assert clone(view) == view
        assert clone(view.hand + view.legal_actions) == view.hand + view.legal_actions
        action = rng.choice(game.legal_actions())
        game.apply(action)
        other.apply(action)
        assert (other.events, other.legal_actions()) == (game.events, game.legal_actions())


def test_a_pickled_view_holds_no_secrets():
    game = Game(seed=1)
    view = repickled(game.view(0))
    assert view._perspective.unredacted_codes is None
    assert view.unseen == game.view(0).unseen


def test_a_view_outlives_the_move():
    game = Game(seed=1)
    view, same = game.view(game.seat), game.copy().view(game.seat)
    game.play_out(Random(0))
    assert view == same
    assert (view.discards, view.unseen) == (same.discards, same.unseen)


def test_a_game_without_events_plays_the_same():
    games = [Game("mario-kart", 4, seed=5, scoring="points", record=r) for r in (True, False)]
    assert len({(game.play_out(Random(5)), game.scores) for game in games}) == 1
    assert games[1].events == ()
    with pytest.raises(UnoArenaError, match="record=True"):
        _ = games[1].view(0).events


def test_play_out_plays_calls_and_never_challenges():
    kinds = set()
    for seed in range(30):
        game = Game("mario-kart", 3, seed=seed)
        assert game.play_out(Random(seed)) == game.winner
        kinds |= {event.kind for event in game.events}
        for _, action in GameLog.from_game(game, "abc").replay():
            assert str(action) not in ("draw", "pass")
    assert {"call-uno", "accept", "target"} <= kinds
    assert not {"challenge", "stay-silent"} & kinds


def test_bots_and_games_can_be_subclassed():
    class Counted(Game):
        moves = 0

        def apply(self, action):
            self.moves += 1
            super().apply(action)

    class Last(Bot):
        def play(self, view: View):
            return view.playable[-1]

    game, bot = Counted(seed=1), Last()
    while not game.over:
        game.apply(bot.decide(game.view(game.seat)))
    assert game.moves > 5


def test_sets_of_cards_have_one_order_in_every_process():
    game = Game(seed=1)
    assert all(hash(item) == item.id for item in game.variant.cards + game.legal_actions())
