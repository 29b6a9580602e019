"""The offline kit, on games that an arena played."""

import pytest

from unoarena import logs


@pytest.mark.slow
def test_an_arenas_game_replays_by_id_and_from_an_export(arena, tmp_path):
    done = arena.play(["random", "greedy"], variants=["zelda"], games=4)
    export = tmp_path / "games.jsonl"
    export.write_text(arena.run("export", "games", "--tournament", done.name).stdout)
    games = list(logs.read(export))
    assert games == [arena.admin.get_game(game.id) for game in games]
    assert len(games) == 4

    game = games[-1]
    told = arena.run("replay", game.id).stdout
    assert told.endswith(f"{game.bots[game.winner]} wins the game.\n")
    assert arena.run("replay", export, "--game", game.id).stdout == told
    asked = len(list(logs.decisions(game, 1)))
    compared = arena.run("replay", game.id, "--seat", 1, "--bot", "greedy").stdout
    assert f"Of {asked} decisions in seat 1" in compared


def test_an_unknown_id_gets_one_clear_message(arena):
    message = arena.run("replay", "999999-1", ok=False).stderr
    assert "999999-1" in message
    assert "Traceback" not in message
