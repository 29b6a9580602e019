"""What a program is sent, and what it may answer."""

import json

import pytest

from tests.support.authoring import as_json, unoarena
from tests.support.programs import write_program
from tests.support.referee import Hall
from unoarena import logs
from unoarena._authoring.loading import load_bot, playing
from unoarena._core.stream.driver import BotDriver
from unoarena.rl import env

RECORDS = "log.write(line); log.flush(); print(0, flush=True)"


def recorder(folder):
    before = "log = open('lines', 'a')"
    return write_program(folder, RECORDS, before, config='include = ["discards", "unseen"]')


def recorded(folder):
    """Each seat's lines by its game, without the line that is off the clock."""
    _, *lines = map(json.loads, (folder / "lines").read_text().splitlines())
    games = {}
    for line in lines:
        games.setdefault(line["game"], []).append(line)
    return lines, games


def as_a_python_bot_sees(log, seat):
    """The lines that a seat should have had, made from `View`'s public fields."""
    game, told = log._deal(), 0
    for action in [action for _, action in log.replay() if action]:
        if game.seat == seat:
            view = game.view(seat)
            listed = ("legal_actions", "playable", "hand", "discards", "unseen")
            plain = ("seat", "scoring", "target", "color", "direction", "draw_pile_size", "penalty")
            yield {
                **{name: list(map(str, getattr(view, name))) for name in listed},
                **{name: getattr(view, name) for name in plain},
                **{x: list(getattr(view, x)) for x in ("hand_sizes", "opponents", "scores")},
                "variant": view.variant.name,
                "top": str(view.top),
                "events": [event.to_dict() for event in view.events[told:]],
            }
            told = len(view.events)
        game.apply(action)


def assert_lines_are_views(games, played, name):
    def text(lines):
        beside = ("game", "seed", "ended", "time_allowed")
        return json.dumps([{k: x[k] for k in sorted(x) if k not in beside} for x in lines])

    seats = [(log, seat) for log in played for seat, bot in enumerate(log.bots) if name in bot]
    expected = [list(as_a_python_bot_sees(log, seat)) for log, seat in seats]
    assert sorted(map(text, games.values())) == sorted(map(text, filter(None, expected)))


def test_in_a_duel_each_line_is_its_seats_view_and_no_more(tmp_path):
    bot, saved = recorder(tmp_path / "mine"), tmp_path / "games.jsonl"
    options = ["--variant", "mario-kart", "--scoring", "points", "--target", 60, "--save", saved]
    unoarena("duel", bot, bot, "greedy", "--games", 6, "--jobs", 1, "--seed", 1, *options)
    lines, games = recorded(bot)
    assert_lines_are_views(games, list(logs.read(saved)), "mine")
    assert len({each[0]["seed"] for each in games.values()}) == len(games) == 12
    forgotten = set()
    for line in lines:
        forgotten.update(line["ended"])
        assert line["game"] not in forgotten
    assert len(forgotten & games.keys()) >= 2


def test_on_a_stream_each_line_is_its_seats_view_and_no_more(tmp_path):
    bot, hall = load_bot(str(recorder(tmp_path))).bot, Hall()
    with playing(bot):
        hall.join(1, player=BotDriver(bot), max_games=4)
        hall.join(2)
        outcome = hall.start([1, 2], 12, variant="zelda")
        while hall.exchange():
            pass
    lines, games = recorded(tmp_path)
    assert (len(outcome.logs), outcome.strikes) == (12, [])
    assert_lines_are_views(games, outcome.logs, "bot1")
    assert len({game for line in lines for game in line["ended"]} & games.keys()) >= 8


@pytest.mark.parametrize(
    "answer",
    [
        "first",
        "json.dumps(first)",
        "first.upper().removeprefix('PLAY ')",
        r"'\ufeff 0 \r\n'",
    ],
)
def test_an_answer_is_an_index_or_a_name(tmp_path, answer):
    body = f"first = view['legal_actions'][0]; os.write(1, ({answer} + '\\n').encode())"
    bots = write_program(tmp_path / "named", body), write_program(tmp_path / "zero")
    options = ["--games", 10, "--jobs", 1, "--seed", 1]
    named, zero = (as_json("duel", bot, "greedy", *options)["standings"][0] for bot in bots)
    assert named | {"bot": "zero"} == zero
    assert not named["strikes"]


def test_a_game_repeats_by_its_seed_in_any_number_of_processes(tmp_path):
    body = "print(view['seed'] % 2 * (len(view['playable']) > 1), flush=True)"
    bot = write_program(tmp_path / "dice", body)
    words = ["duel", bot, "random", "--games", 40, "--seed", 5, "--save"]
    for name, more in {"a": ["--jobs", 1], "b": ["--jobs", 2], "c": ["--game", 17]}.items():
        unoarena(*words, tmp_path / name, *more, apart=True)
    whole = (tmp_path / "a").read_text()
    assert whole == (tmp_path / "b").read_text()
    assert whole.splitlines()[16] == (tmp_path / "c").read_text().strip()
    seat = next(logs.read(tmp_path / "c")).bots.index("dice")
    replayed = unoarena("replay", tmp_path / "c", "--seat", seat, "--bot", bot).stdout
    assert "differs in 0 and fails in 0" in replayed


def test_a_program_is_checked_tested_sequentially_and_trained_against(tmp_path):
    bot = write_program(tmp_path / "mine")
    passive = write_program(tmp_path / "idle", "print(view['legal_actions'][-1], flush=True)")
    checked = as_json("check", bot / "bot.toml", "--variant", "zelda", "--upload")
    assert (checked["passed"], checked["upload"]["accepted"]) == (True, True)
    assert as_json("duel", bot, passive, "--sprt", "--jobs", 1)["sprt"]["better"]
    table = env(opponents=[str(bot)])
    table.reset(seed=1)
    while not table.unwrapped.game.over:
        table.step(int(table.last()[0]["action_mask"].argmax()))
    table.close()
    assert any(event.kind == "play" and event.seat == 1 for event in table.unwrapped.game.events)
