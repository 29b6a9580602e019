"""The site's logic that needs no server."""

import asyncio
import random
import struct
import zlib
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from sqlalchemy import update
from starlette.responses import Response

from tests.support.office import Office
from tests.support.project import PROJECT
from unoarena._core.game_log import GameLog
from unoarena.rules import VARIANTS, Game, get_variant
from unoarena_server.site import bracket, charts, heat_map, steps
from unoarena_server.site.activity import WINDOW_SECONDS, Activity
from unoarena_server.site.refreshes import Refreshes
from unoarena_server.store import models
from unoarena_server.store.models import Tournament
from unoarena_server.tournaments.formats.draw import first_leg

EXAMPLES = sorted((PROJECT / "examples" / "variants").glob("*.toml"))


@pytest.mark.parametrize("variant", [*VARIANTS, *EXAMPLES], ids=lambda each: Path(each).stem)
@pytest.mark.parametrize("seat", [None, 1])
def test_steps_hold_the_engines_table_at_every_decision(variant, seat):
    game, rng, tables = Game(get_variant(variant), 3, seed=5), random.Random(5), {}
    while not game.over:
        hands = [sorted(card.id for card in game.hand(each)) for each in range(3)]
        tables[len(game.events)] = (hands, game.top.id)
        game.apply(
            rng.choice(game.legal_actions()[:2] if rng.random() < 0.1 else game.legal_actions()[:1])
        )
    shown, compared = {}, 0
    for step in steps.steps(GameLog.from_game(game, "abc"), seat):
        shown |= step["hands"]
        if step["move"] in tables:
            hands, top = tables[step["move"]]
            compared += 1
            assert step["top"] == top
            for each, hand in enumerate(hands):
                if seat in (None, each):
                    assert shown[each] == hand
                else:
                    assert len(shown[each]) == len(hand)
                    assert set(shown[each]) <= {None, *hand}
    assert step["move"] == len(game.events)
    assert compared > 0.8 * len(tables)


@pytest.mark.parametrize(("count", "seats"), [(2, 2), (3, 2), (100, 2), (8, 4), (50, 3)])
def test_a_bracket_narrows_to_one_table_and_no_tables_overlap(count, seats):
    leg = [[position, *table] for position, table in enumerate(first_leg(count, seats))]
    columns = bracket.columns([leg], seats)
    width, height = bracket.lay_out(columns)
    assert len(columns[-1]) == 1
    for earlier, later in pairwise(columns):
        assert [each for box in later for each in box.feeders] == earlier
    for column in columns:
        assert all(a.y + a.height < b.y for a, b in pairwise(column))
        assert all(0 <= b.y <= height - b.height and b.x + bracket.WIDTH <= width for b in column)


def test_an_axis_holds_its_values_on_a_few_round_steps():
    rng = random.Random(1)
    for _ in range(500):
        values = [rng.gauss(0, 10 ** rng.randint(-2, 5)) for _ in range(rng.randint(1, 4))]
        axis = charts.scale(values, 0.04)
        assert axis.low <= min(values) <= max(values) <= axis.high
        assert 2 <= len(axis.ticks) <= 7


def test_the_heat_maps_picture_mirrors_each_result():
    png = heat_map.picture(3, [(0, 1, 90, 10), (2, 1, 50, 50)])
    start = png.index(b"IDAT")
    (length,) = struct.unpack(">I", png[start - 4 : start])
    pixels = zlib.decompress(png[start + 4 : start + 4 + length])
    assert [list(pixels[at + 1 : at + 4]) for at in (0, 4, 8)] == [[0, 9, 0], [1, 0, 5], [0, 5, 0]]
    assert heat_map.shade(2, 1) < heat_map.shade(200, 100)


@pytest.mark.both_databases
def test_activity_counts_only_new_games_and_keeps_a_bounded_history(database):
    def add(name, state, games):
        with database.write() as session:
            row = Tournament(name=name, kind="tournament", state=state, spec="", games=games)
            session.add(row)
        return row.id

    def change(key, **values):
        with database.write() as session:
            session.execute(update(Tournament).filter_by(id=key).values(values))

    old, running = add("old", "finished", 9000), add("running", "running", 500)
    activity = Activity(database)
    activity.sample(0)
    change(running, games=520, decisions=1000, state="finished")
    change(old, state="running")
    add("brief", "finished", 10)
    activity.sample(2)
    assert [(rate.games, rate.decisions) for rate in activity.rates()] == [(15, 500)]
    assert (activity.pace(running), activity.pace(old)) == (10, 0)
    for now in range(20, 3 * WINDOW_SECONDS, 20):
        activity.sample(now)
    assert max(rate.age for rate in activity.rates()) <= WINDOW_SECONDS
    assert {rate.games for rate in activity.rates()} == {0}


def test_a_crowd_of_refreshes_shares_one_answer():
    made = []

    async def make():
        made.append(len(made))
        await asyncio.sleep(0)
        return Response(str(made[-1]))

    async def crowd():
        refreshes = Refreshes()
        answers = await asyncio.gather(*(refreshes.answer("/", make) for _ in range(50)))
        return [*answers, await refreshes.answer("/other", make)]

    assert [answer.body for answer in asyncio.run(crowd())] == [b"0"] * 50 + [b"1"]


def test_a_seat_always_sees_its_own_cards_and_those_shown_to_it():
    kinds = set()
    for seed, variant in enumerate([PROJECT / "examples/variants/crossfire.toml", "zelda"] * 8):
        game, rng = Game(variant, 3, seed=seed), random.Random(seed)
        while not game.over:
            game.apply(rng.choice(game.legal_actions()[:-1]))
        log, hands = GameLog.from_game(game, "abc"), {}
        for step in steps.steps(log, 1):
            hands |= step["hands"]
            assert None not in hands[1]
            if (step["kind"], step["seat"]) == ("show", 1):
                past = log.events[: step["move"]]
                at = max(at for at, event in enumerate(past) if event.kind == "challenge")
                shown = Counter(event.card.id for event in past[at + 1 :])
                assert shown <= Counter(hands[past[at].target])
            if step["seat"] == 1:
                kinds.add(step["kind"])
    assert {"show", "swap-hands"} <= kinds


def test_the_record_of_a_seats_view_has_only_its_own_strikes(open_site, database):
    Office(database).run(["random", "greedy"])
    game = Game(seed=1)
    game.play_out(random.Random(1))
    log = GameLog.from_game(game, ["random@1", "greedy@1"], "1-1", stand_ins=[0])
    with database.write() as session:
        session.execute(update(models.Game).values(log=log.to_bytes()))
        about = {"reason": "late", "seconds": 1, "detail": "", "forfeit": False}
        session.add(models.Strike(match_id=1, game=1, version_id=1, seat=0, move=20, **about))
    site = open_site()
    assert "/games/1-1?move=21&seat=0" in site.get("/games/1-1?seat=0").links
    for seat, told in (("", True), (0, True), (1, False)):
        text = site.get(f"/games/1-1?seat={seat}").text
        assert ("Strike" in text, "Stand-in" in text) == (told, told)


def test_names_are_only_as_long_as_tells_the_seats_apart():
    assert steps.names(["a@1", "b@2", "a@1"]) == ["a (1)", "b", "a (2)"]
    assert steps.names(["a@1", "a@2"]) == ["a@1", "a@2"]
