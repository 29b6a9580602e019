import gzip
import json
from random import Random

import pytest

from tests.support.project import PROJECT
from unoarena import Game, GameLog, logs
from unoarena.errors import InvalidInputError, LogError
from unoarena.rules import VARIANTS

FILES = sorted((PROJECT / "examples" / "variants").glob("*.toml"))


def _play(variant="zelda", seed=0):
    """A log, and the view and action of each of its decisions."""
    game, rng, taken = Game(variant, 3, seed=seed, scoring="points", target=100), Random(seed), []
    while not game.over:
        actions = game.legal_actions()
        taken.append((game.view(game.seat), actions[0] if rng.random() < 0.8 else actions[-1]))
        game.apply(taken[-1][1])
    return GameLog.from_game(game, ["ada/sly@3", "random", "greedy"], f"1-{seed}"), taken, game


@pytest.mark.parametrize("name", ["games.jsonl", "games.jsonl.gz"])
def test_games_read_back_as_they_were_written(tmp_path, name):
    games = [_play(variant, seed)[0] for variant in (*VARIANTS, *FILES) for seed in range(3)]
    assert logs.write(tmp_path / name, games) == len(games)
    assert list(logs.read(tmp_path / name)) == games


def test_decisions_are_the_views_and_actions_of_the_game_with_its_outcome():
    log, taken, game = _play()
    decisions = list(logs.decisions(logs.from_dict(log.to_dict())))
    assert [(decision.view, decision.action) for decision in decisions] == taken
    assert {decision.view.seat for decision in decisions if decision.won} == {game.winner}
    assert {decision.final_scores for decision in decisions} == {game.scores}
    assert {decision.bot for decision in logs.decisions(log, seat=0)} == {"ada/sly@3"}


def test_a_file_is_read_a_game_at_a_time(tmp_path):
    log = _play()[0]
    (tmp_path / "cut").write_text(json.dumps(log.to_dict()) + '\n{"id": "1-')
    games = logs.read(tmp_path / "cut")
    assert next(games) == log
    with pytest.raises(LogError, match=r"line 2: .* cut short"):
        next(games)


def test_a_file_can_be_filtered_in_place_and_survives_a_failure(tmp_path):
    path, games = tmp_path / "games", [_play(seed=seed)[0] for seed in range(3)]
    logs.write(path, games)
    logs.write(path, (game for game in logs.read(path) if game.id != "1-1"))
    with pytest.raises(AttributeError):
        logs.write(path, [games[1], None])
    assert list(logs.read(path)) == [games[0], games[2]]
    assert list(tmp_path.iterdir()) == [path]


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "save",
    [
        lambda records: _lines(records).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda records: _lines(records).encode("utf-16"),
        lambda records: _lines(records).encode("utf-16-be"),
        lambda records: gzip.compress(_lines(records).encode()),
        lambda records: json.dumps(records).encode(),
        lambda records: "\n".join(json.dumps(r, indent=2) for r in records).encode(),
        lambda records: _lines(record | {"added_later": 1} for record in records).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, save):
    games = [_play(seed=seed)[0] for seed in range(2)]
    (tmp_path / "games").write_bytes(save([game.to_dict() for game in games]))
    assert list(logs.read(tmp_path / "games")) == games


def test_a_damaged_game_is_refused_or_plays_by_the_rules():
    rng, text, refused = Random(0), json.dumps(_play()[0].to_dict()), 0
    for _ in range(400):
        record = json.loads(text)
        part = rng.choice([record, rng.choice(record["events"]), record["events"][0]])
        key = rng.choice(list(part))
        part[key] = rng.choice([None, -1, 2, 1.0, 99, 1e99, "", "red-5", "leave", [], [7], {}])
        if rng.random() < 0.2:
            del part[key]
        try:
            logs.from_dict(record).verify()
        except LogError:
            refused += 1
    assert refused > 250


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match="Cannot read the games in"):
        list(logs.read(tmp_path / "absent"))
