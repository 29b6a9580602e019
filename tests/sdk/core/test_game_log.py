import json
import zlib
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.project import PROJECT
from unoarena import Game, GameLog, bots
from unoarena.errors import InvalidInputError, LogError
from unoarena.rules import _codes, get_variant

DORM = PROJECT / "examples/variants/dorm.toml"
FUZZ = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def logged(variant="zelda", seats=3, **options):
    game = Game(variant, seats, seed=4, **options)
    game.play_out(Random(4))
    return GameLog.from_game(game, ["ada/sly@3", "random@1", "greedy@1"][:seats], "g1", [1])


LOG = logged()


def unpack(data):
    """Written from docs/reference/game-logs.md, and sharing nothing with the engine."""
    assert data[:4] == b"UNO\x01"
    assert int.from_bytes(data[4:8], "big") == zlib.crc32(data[8:])
    header, planes = zlib.decompress(data[40:], wbits=-15).split(b"\n", 1)
    return json.loads(header), planes


def sealed(body):
    rest = bytes.fromhex(LOG.seed) + zlib.compress(body, wbits=-15)
    return b"UNO\x01" + zlib.crc32(rest).to_bytes(4, "big") + rest


HEADER, PLANES = unpack(LOG.to_bytes())


def use(data):
    log = GameLog.from_bytes(data)
    json.dumps(log.to_dict())
    log.verify()


@pytest.mark.parametrize(
    "log",
    [LOG, logged(DORM), logged(scoring="points"), logged(deck=get_variant("zelda").deck, dealer=1)],
)
def test_a_log_comes_back_whole_and_verifies(log):
    again = GameLog.from_bytes(log.to_bytes())
    assert again == log
    again.verify()


def test_a_log_can_be_read_without_the_engine():
    header, _ = unpack(LOG.to_bytes())
    assert header == ["g1", "zelda", "round", 500, list(LOG.bots), [1], None]
    n = len(PLANES) // 4
    plays = [(PLANES[n + i], PLANES[2 * n + i]) for i in range(n) if PLANES[i] == 4]
    assert plays == [(event.seat, event.card.id) for event in LOG.events if event.kind == "play"]


def test_an_export_names_bots_versions_and_definition():
    record = logged(DORM).to_dict()
    assert (record["variant"], get_variant(record["definition"])) == ("dorm", get_variant(DORM))
    assert (record["bots"][0], record["versions"][0]) == ("ada/sly", "ada/sly@3")
    assert record["events"][-1] == {"kind": "game-end", "seat": record["winner"]}


def test_an_unfinished_game_has_no_log():
    with pytest.raises(InvalidInputError, match="finished"):
        GameLog.from_game(Game(seed=1), ["a", "b"])


def test_any_changed_byte_is_refused():
    data = LOG.to_bytes()
    for index, byte in enumerate(data):
        with pytest.raises(LogError):
            GameLog.from_bytes(data[:index] + bytes([byte ^ 1]) + data[index + 1 :])


def test_any_altered_event_fails_even_with_a_correct_checksum():
    codes = LOG._codes
    for index, code in enumerate(codes):
        changes = [[], [code, code], [code ^ 1], [code ^ 1 << 8], [code ^ 1 << 16]]
        # A colour that is covered by another wild at once could have been any.
        for changed in changes[:-1] if LOG.events[index].color else changes:
            altered = replace(LOG, _codes=codes[:index] + changed + codes[index + 1 :])
            with pytest.raises(LogError):
                use(altered.to_bytes())


@pytest.mark.parametrize(
    "change",
    [{"seed": "00" * 32}, {"variant": get_variant("classic")}, {"scoring": "points"}],
)
def test_altered_settings_fail(change):
    with pytest.raises(LogError, match="event"):
        use(replace(LOG, **change).to_bytes())


def test_a_log_cannot_make_its_reader_open_a_file():
    with pytest.raises(LogError, match="Unknown variant"):
        use(sealed(json.dumps([HEADER[0], str(DORM), *HEADER[2:]]).encode() + b"\n" + PLANES))


def test_a_log_that_unpacks_without_end_is_refused():
    with pytest.raises(LogError, match="too many"):
        use(sealed(json.dumps(HEADER).encode() + b"\n" + bytes(33 << 20)))


@FUZZ
@given(st.binary(max_size=100))
def test_arbitrary_bytes_give_log_errors_only(data):
    for candidate in (data, b"UNO\x01" + data, sealed(data), sealed(data + b"\n" + PLANES)):
        with pytest.raises(LogError):
            use(candidate)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@FUZZ
@given(
    st.integers(0, 6), JSON, st.dictionaries(st.integers(0, len(PLANES) - 1), st.integers(0, 255))
)
def test_arbitrary_well_checksummed_bodies_give_log_errors_only(field, value, changes):
    header = [*HEADER[:field], value, *HEADER[field + 1 :]]
    with suppress(LogError):
        use(sealed(json.dumps(header).encode() + b"\n" + PLANES))
    planes = bytes(changes.get(index, byte) for index, byte in enumerate(PLANES))
    if planes != PLANES:
        with pytest.raises(LogError):
            use(sealed(json.dumps(HEADER).encode() + b"\n" + planes))


def test_a_two_seat_round_averages_400_bytes_at_most():
    bot, total = bots.Random(), 0
    bot.rng = Random(0)
    for seed in range(500):
        game = Game(seed=seed, dealer=seed % 2)
        while not game.over:
            game.apply(bot.decide(game.view(game.seat)))
        total += len(GameLog.from_game(game, ["random@1"] * 2, f"{seed:016x}").to_bytes())
    assert total / 500 <= 400


def test_an_event_with_a_colour_that_does_not_exist_is_an_error():
    damaged = replace(LOG, _codes=[*LOG._codes, _codes.encode(_codes.COLOR, 0, 4)])
    with pytest.raises(LogError, match="does not exist"):
        _ = damaged.events
