"""What the pages say of series, groups, walkovers, strikes and versions."""

import re

import pytest

from tests.support.office import DAY, Office
from tests.support.season import GROUPS_AND_FINALS, LONGEST, TWINS, strike
from unoarena_server.site import bracket
from unoarena_server.site.pages import bots
from unoarena_server.tournaments.lifecycle import control, corrections, sittings

both_databases = pytest.mark.both_databases

BOTS = ["ada/a", "bo/a", "cy/a", "dee/a"]


@pytest.fixture
def office(database):
    made = Office(database)
    made.now -= 30 * DAY
    made.add(*BOTS)
    return made


def pace(answer):
    """How an open page refreshes itself."""
    main = dict(answer.tags)["main"]
    return (main["data-live"] or "fast") if "data-live" in main else "never"


def counted_links(answer):
    """Each figure that leads to a list of matches."""
    found = re.findall(r'<a href="([^"]*matches\?[^"]*)">([\d,–]+)</a>', answer.source)
    return [
        (address.replace("&amp;", "&"), sum(map(int, figure.replace(",", "").split("–"))))
        for address, figure in found
    ]


def games_listed(site, address):
    answer = site.get(address)
    games = sum(map(int, re.findall(r'/matches/\d+">(\d+) games?<', answer.source)))
    more = [given["href"] for _, given in answer.tags if given.get("rel") == "next"]
    return games + sum(games_listed(site, each) for each in more)


def run_nightly(office, runs):
    office.create(BOTS[:2], name="nightly", schedule="0 2 * * *", rated=False)
    for run in range(1, runs + 1):
        if run > 1:
            office.finish(f"nightly/{run - 1}")
        office.start("nightly", office.now + run * DAY)


@both_databases
def test_every_page_whose_results_can_change_refreshes_itself(office, open_site):
    site = open_site()
    assert pace(site.get("/tournaments")) == "fast"
    run_nightly(office, 1)
    office.do(control.cancel, "nightly")
    assert pace(site.get("/tournaments/nightly")) == "fast"
    office.finish("nightly/1")
    for path in (
        *("/tournaments/nightly", "/tournaments/nightly/1", "/tournaments/nightly/1/matches"),
        *("/matches/1", "/matches?bot=ada/a", "/bots", "/bots/ada/a", "/leaderboards", "/variants"),
    ):
        assert pace(site.get(path)) == "slow", path


@both_databases
def test_a_start_that_is_held_up_shows_no_time_in_the_past(office, open_site):
    office.create(BOTS, starts_at=(office.now + DAY).isoformat())
    office.create(BOTS, name="nightly", schedule="0 2 * * *")
    site = open_site()
    for path in ("/tournaments", "/tournaments/cup", "/tournaments/nightly"):
        answer = site.get(path)
        assert "held up" in answer.text
        assert "time" not in dict(answer.tags)
    office.connect_all()
    assert "time" not in dict(site.get("/").tags)


@both_databases
def test_a_series_takes_one_place_in_a_list_however_many_runs_it_has(office, open_site):
    def named(path):
        found = (link.removeprefix("/tournaments/") for link in site.get(path).links)
        return [name for name in found if name.startswith(("cup", "nightly", "weekly"))]

    office.create(BOTS, name="weekly", schedule="0 2 * * 1")
    office.run(BOTS[:2], rated=False)
    run_nightly(office, 3)
    site = open_site()
    assert named("/tournaments") == ["nightly", "nightly/3", "cup", "weekly"]
    assert "series, 3 runs" in site.get("/tournaments").text
    assert named("/tournaments/nightly") == ["nightly/3", "nightly/2", "nightly/1"]
    assert named("/")[-2:] == ["nightly/2", "cup"]


@both_databases
def test_groups_have_their_own_tables_and_matches_say_where_they_were(office, open_site):
    stages = [GROUPS_AND_FINALS[0] | {"advance": 2}, GROUPS_AND_FINALS[1]]
    office.run(BOTS, stages=stages, yardsticks=["random"], rated=False)
    site = open_site()
    assert "/tournaments/cup?groups=1" in site.get("/tournaments/cup").links
    answer = site.get("/tournaments/cup?groups=1")
    assert re.findall(r"Group [AB]|\S+ through", answer.text) == [
        *("Group A", "ada/a@1 through", "Group B", "bo/a@1 through")
    ]
    links = counted_links(answer)
    assert [games_listed(site, address) for address, _ in links] == [16] * 6
    assert [games for _, games in links] == [16] * 6
    for path in ("/tournaments/cup/matches", "/matches?bot=bo/a"):
        assert "finals 1 finished" in site.get(path).text
        assert "groups, group B 1 finished" in site.get(path).text
    assert "cup · groups, group A · leg 1" in site.get("/matches/1").text


@both_databases
def test_a_walkover_has_one_mark_on_every_page_and_is_nobodys_win(office, open_site):
    office.create(BOTS, format="knockout", seeding="listed", rated=False)
    office.finish("cup", absent="dee/a@1")
    site = open_site()
    for path in (*(f"/tournaments/cup{tab}" for tab in ("", "/bracket", "/matches")), "/matches/1"):
        marks = re.findall(r"w/o \d+ (?:missed|unopposed)", site.get(path).text)
        assert sorted(marks) == ["w/o 8 missed", "w/o 8 unopposed"], path
    assert "w/o 8 missed" in site.get("/bots/dee/a").text
    assert site.get("/tournaments/cup/head-to-head").source.count("and 8 walkovers") == 2
    wins = re.findall(r'class="wins"[^>]*>(\d*)<', site.get("/tournaments/cup/bracket").source)
    assert wins == ["", "", "6", "2", "6", "2"]


@both_databases
def test_a_yardstick_takes_no_seed_in_a_bracket(office, open_site):
    office.run(["greedy", "random"], name="rating")
    stages = [{"format": "knockout", "advance": 2}, {"format": "round-robin"}]
    office.start(office.create(["tactician", *BOTS[:2]], stages=stages, yardsticks=["greedy"]))
    seeds = re.findall(r", seed (\d)", open_site().get("/tournaments/cup/bracket").source)
    assert sorted(seeds) == ["1", "2", "3"]


@pytest.mark.parametrize("name", [*TWINS, LONGEST, "ada/sly", "greedy", "李" * 64 + "/a"])
def test_a_bracket_folds_a_name_and_loses_none_of_it(name):
    name = f"{name}@12"
    lines = bracket.fold(name, bracket.width_for([name]))
    assert "".join(lines) == name
    assert all(lines)
    assert (len(lines) == 1) == (len(name) < 20)


@both_databases
def test_versions_are_told_apart_and_can_be_searched_for(office, open_site):
    def found(search):
        tags = site.get(f"/bots?search={search}").tags
        return [given["href"][6:] for _, given in tags if given.get("class") == "bot"]

    office.add("ada/a", "ada/a")
    office.run(["ada/a@1", "ada/a@2"], rated=False)
    site = open_site()
    answer = site.get("/tournaments/cup/head-to-head")
    assert "ada/a@1ada/a@2 1 ada/a@1" in answer.text
    assert "ada/a@1 6, ada/a@2 2 (" in answer.source
    assert found("ada/a@2") == found("ADA@2") == found("@2") == ["ada/a@2"]
    assert found("ada/a@") == ["ada/a"]
    assert found("ada/a@4") == found("ada/a@two") == found(f"ada/a@{'9' * 30}") == []


@both_databases
def test_a_bots_figures_hold_its_trial_and_a_match_says_whose_a_strike_was(office, open_site):
    office.upload("eve/new")
    strike(office, 1, 0, game=3, forfeit=True)
    site = open_site()
    text = site.get("/bots/eve/new").text
    assert re.search(r"games300 .* strikes1 forfeits1 Strikes and forfeits .* Ratings", text)
    assert "It answered too late forfeit An upload’s trial" in text
    answer = site.get("/matches/1")
    assert "2 A 3 B strike: A 4 A" in answer.text
    assert "Game 3, won by random, a strike for eve/new@1" in answer.source


@both_databases
def test_a_figure_leads_to_the_games_that_it_counts(office, open_site, monkeypatch):
    office.upload("eve/new")
    office.run(["eve/new", *BOTS[:2]])
    office.do(corrections.disqualify, "cup", "bo/a", "")
    office.show("cup")
    office.run(["eve/new", *BOTS[2:]], name="threes", seats=3)
    office.run(["eve/new", "ada/a"], name="points", scoring="points", target=100)
    office.run(["eve/new", "ada/a"], name="friendly", rated=False)
    office.ratings()
    site = open_site()
    for path in ("/bots/eve/new", "/leaderboards/wilderness", "/tournaments/cup"):
        # At a larger table, a score against one opponent leaves out the games that others won.
        links = [e for e in counted_links(site.get(path)) if not re.search("nt=(cy|dee)", e[0])]
        assert len(links) >= 3
        for address, games in links:
            assert games_listed(site, address) == games, address

    monkeypatch.setattr(bots, "_CHARTS", 3)
    first, second = (site.get(f"/bots/eve/new?ratings={number}") for number in (1, 2))
    assert "Ratings 1–3 of 5" in first.text
    assert second.source.count("<figure") == 2


@both_databases
def test_a_ladders_figure_leaves_out_the_matches_of_replaced_versions(office, open_site):
    office.connect_all()
    office.start(office.create(BOTS[:2], format="ladder", precision=150))
    while not any(m.games and "random@1" not in m.bots for m in office.matches("cup")):
        assert not office.row("cup").played_out_at
        office.play_leg("cup")
    office.add("bo/a")
    office.connect_all()
    office.advance("cup")
    office.play_leg("cup")
    office.show("cup")
    site = open_site()
    address, games = next(e for e in counted_links(site.get("/tournaments/cup")) if "ada" in e[0])
    assert games == games_listed(site, address) < games_listed(site, "/matches?bot=ada/a")


@both_databases
def test_a_game_against_a_person_is_listed_once_and_is_in_no_bots_figures(office, open_site):
    office.connect_all()
    with office.database.write() as session:
        terms = sittings.Terms(["greedy", "greedy"], "zelda", "round", 500)
        sittings.create(session, sittings.Sitter.of_account(1), {}, terms)
    office.finish("table/t1")
    site = open_site()
    answer = site.get("/matches?bot=greedy")
    assert answer.text.count("A game against a person") == 1
    assert {link for link in answer.links if link.startswith("/bots/")} == {"/bots/greedy@1"}
    assert "games0 " in site.get("/bots/greedy").text
