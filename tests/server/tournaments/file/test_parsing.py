import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.tournaments.file.models import TournamentFile
from unoarena_server.tournaments.file.parsing import parse_spec
from unoarena_server.tournaments.formats.size import Size, plan_size
from unoarena_server.tournaments.spec import Stage, TournamentSpec

BASE = {
    "name": '"friday"',
    "variants": '["wilderness", "zelda", "mario-kart"]',
    "entrants": '["random", "greedy", "ada/sly"]',
    "games": "200",
}


def parse(extra="", **keys):
    lines = [f"{key} = {value}" for key, value in (BASE | keys).items() if value is not None]
    return parse_spec("\n".join([*lines, extra]))


def test_a_plain_file_has_the_defaults_and_one_stage():
    assert parse() == TournamentSpec(
        name="friday",
        variants=("wilderness", "zelda", "mario-kart"),
        bots=("random", "greedy", "ada/sly"),
        games=200,
        stages=(Stage("round-robin", "round-robin", 200),),
        seats=2,
        scoring="round",
        move_time=1,
        mean_time=0.1,
        show_up_time=300,
        rated=True,
    )


def test_case_dashes_quotes_and_line_endings_do_not_matter():
    messy = (
        '\ufeffName = “friday”\r\nVARIANTS = ["wilderness", "zelda", "mario-kart"]\r\n'
        'Entrants = ["Random", " greedy", "Ada/Sly"]\r\nGames = "200"\r\nFormat = "Round_Robin"\r\n'
        'Move-Time = "1 S"\r\nScoring = "LOW_SCORE"\r\nrated = "Yes"\r\n'
    )
    assert parse_spec(messy) == parse(scoring='"low-score"')


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('"ALL"', ((), None, True)),
        ('["all"]', ((), None, True)),
        ('"Group: Class A"', ((), "class a", False)),
        ('{ group = "Class A" }', ((), "class a", False)),
        ("{ group = 7 }", ((), "7", False)),
        ('["ada/sly@2", "ada/sly@03"]', (("ada/sly@2", "ada/sly@3"), None, False)),
    ],
)
def test_entrants_are_a_list_everyone_or_a_group(written, expected):
    spec = parse(entrants=written)
    assert (spec.bots, spec.group, spec.everyone) == expected


@pytest.mark.parametrize(
    ("written", "seconds"),
    [('"100ms"', 0.1), ('"1h 30m"', 5400), ('"1.5 minutes"', 90), ("20", 20), ('"20"', 20)],
)
def test_lengths_of_time_read_as_seconds(written, seconds):
    assert parse(show_up_time=written).show_up_time == seconds


@pytest.mark.parametrize(
    "written",
    ["2030-05-17T18:00:00", '"2030-05-17 18:00"', "2030-05-17T16:00:00Z", '"2030-05-17 16:00 UTC"'],
)
def test_times_become_utc(written):
    spec = parse(starts_at=written, timezone='"europe/berlin"')
    assert spec.starts_at == datetime(2030, 5, 17, 16, tzinfo=UTC)
    assert (spec.starts_at.tzinfo, spec.timezone) == (UTC, "Europe/Berlin")


def test_stages_inherit_games_and_the_first_takes_the_seeding():
    spec = parse(
        '[[stages]]\ngroups = 4\nadvance = 8\n[[stages]]\nformat = "swiss"\nrounds = 3\n'
        '[[stages]]\nname = "Final"\nformat = "knockout"\ngames = 1001',
        seeding='"Tournament:ladder/3"',
    )
    assert spec.stages == (
        Stage("round-robin", "round-robin", 200, 4, advance=8, seeding="tournament:ladder/3"),
        Stage("swiss", "swiss", 200, legs=3),
        Stage("Final", "knockout", 1001),
    )
    assert [stage.seeding_tournament for stage in spec.stages] == ["ladder/3", None, None]


def test_a_gauntlet_is_run_by_the_first_entrant_unless_it_says():
    assert parse(format='"gauntlet"').stages[0].challengers == ("random",)


BERLIN = {"timezone": '"Europe/Berlin"'}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seets": 3}, "Unknown key 'seets'. Did you mean 'seats'?"),
        ({"seats": 11}, "seats: Give a whole number from 2 to 10, not 11."),
        ({"games": "true"}, "games: Give a whole number of at least 1, not true."),
        ({"games": "0x" + "f" * 5000}, "not a number that long"),
        ({"games": None}, "games: This is missing"),
        ({"Games": 3}, "games: This is set twice"),
        ({"format": '"swis"', "legs": 3}, "Did you mean 'swiss'?"),
        ({"legs": 3}, 'It needs format = "swiss"'),
        ({"advance": 3}, "No stage follows"),
        ({"target": 2001}, "from 1 to 2,000"),
        ({"move_time": '"2m"'}, 'to "60s"'),
        ({"move_time": "nan"}, 'to "60s"'),
        ({"move_time": '"-1s"'}, "a length of time such as"),
        ({"move_time": '"1,5s"'}, "a length of time such as"),
        ({"name": '"' + "x" * 65 + '"'}, "the limit is 64"),
        ({"name": '"a/b"'}, "cannot contain '/'"),
        ({"entrants": '"class-a"'}, """or "group:NAME", not 'class-a'"""),
        ({"entrants": "[]"}, "The list is empty"),
        ({"variants": "[]"}, "Name at least one"),
        ({"variants": '["zelda", "Zelda"]'}, "'zelda' is listed 2 times"),
        ({"entrants": '["ada/sly@0", "random"]'}, "not 'ada/sly@0'"),
        ({"yardsticks": '["greedy"]'}, "also an entrant"),
        ({"yardsticks": '["bo/x"]'}, "Only house bots"),
        ({"yardsticks": '"x"', "format": '"knockout"'}, "sit out a knockout"),
        ({"format": '"gauntlet"', "challengers": '["ada/slx"]'}, "Did you mean 'ada/sly'?"),
        ({"seeding": '"elo"'}, "Unknown seeding 'elo'"),
        ({"schedule": '"0 25 * * *"'}, "bad hour"),
        ({"schedule": '"0 0 30 2 *"'}, "bad day-of-month"),
        ({"timezone": '"Berlin"'}, "Did you mean 'Europe/Berlin'?"),
        ({"timezone": '"../../etc/passwd"'}, "Unknown time zone"),
        ({"starts_at": '"2030-05-17 18:00"'}, "is a local time"),
        ({"starts_at": '"2030-02-30 18:00Z"'}, "not '2030-02-30 18:00Z'"),
        ({"starts_at": "2030-05-17"}, "both parts"),
        ({"starts_at": '"2030-03-31 02:30"'} | BERLIN, "jump over"),
        ({"starts_at": '"2030-10-27 02:30"'} | BERLIN, "comes twice"),
        ({"starts_at": '"2030-05-17 18:00Z"', "schedule": '"@daily"'}, "remove the schedule"),
        (
            {"starts_at": '"2030-05-17 18:00Z"', "entry_deadline": '"2030-05-18 18:00Z"'},
            "later than starts_at",
        ),
        ({"extra": "[[stages]]\nseats = 3"}, "stage 1, seats: This is for the whole tournament"),
        ({"extra": "[[stages]]", "format": '"swiss"'}, "move this into one of them"),
        ({"extra": '[[stages]]\nname = "a"\n[[stages]]\nname = "A"'}, "Two stages are called"),
        ({"extra": '[[stages]]\n[[stages]]\nseeding = "listed"'}, "Only the first stage"),
    ],
)
def test_a_mistake_is_named_once(keys, message):
    with pytest.raises(InvalidInputError, match=re.escape(message)) as caught:
        parse(**keys)
    assert "has 1 mistake:" in str(caught.value)


def test_all_mistakes_are_listed_at_once():
    with pytest.raises(InvalidInputError, match="has 5 mistakes") as caught:
        parse(seats=11, gamez=1, entrants='["a b", "c", "c"]', rated='"maybe"')
    assert len(str(caught.value).splitlines()) == 6


def test_a_wrong_value_hides_no_clash_between_other_keys():
    with pytest.raises(InvalidInputError) as caught:
        parse("[[stages]]\ngroups = 0\n[[stages]]\nlegs = 3", name=None, seats=1, target=100)
    keys = [line.strip().partition(":")[0] for line in str(caught.value).splitlines()[1:]]
    assert keys == ["seats", "name", "target", "stage 1, groups", "stage 2, legs"]


def test_a_flood_of_mistakes_is_cut_short():
    with pytest.raises(InvalidInputError, match=r"and [\d,]+ more") as caught:
        parse(entrants=str([f"bad bot {at}" for at in range(5000)]))
    assert len(str(caught.value)) < 7200


KEYS = sorted(TournamentFile.model_fields)
ODD_VALUES = st.sampled_from(
    [
        *("-1", "3", "1e400", "2.5", "true", "[]", "[1]", "[[]]", "{}", "[{}]", "{ group = [] }"),
        *("12:00:00", "0001-01-01T00:00:00+10:00", '""', '"@"', '"/"', '"\\u0000"', '"²"'),
        *('"group:"', '"tournament:"', '"tournament:a/"', '"gauntlet"', '"* * L/2 * 1L"', '"5"'),
    ]
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(*[st.dictionaries(st.sampled_from(KEYS), ODD_VALUES, max_size=2)] * 2)
def test_any_value_is_either_stored_faithfully_or_refused_clearly(top, stage):
    lines = ["[[stages]]", *(f"{key} = {value}" for key, value in stage.items())] if stage else []
    try:
        outcome = parse("\n".join(lines), **top)
    except InvalidInputError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert outcome.replace("\n", "").isprintable()
    else:
        assert TournamentSpec.from_json(outcome.to_json()) == outcome


def test_the_first_stored_form_still_opens():
    stored = """{"version": 1, "name": "cup", "variants": ["zelda"], "stages": [{"name": "gauntlet",
    "format": "gauntlet", "games": 9, "groups": 1, "challengers": ["a/b"], "legs": null,
    "tables": 4, "advance": null, "seeding": "listed"}], "games": 9, "bots": ["a/b", "c/d"],
    "group": null, "everyone": false, "yardsticks": ["random"], "one_per_author": true,
    "hosted_only": false, "entry_deadline": null, "starts_at": "2030-05-17T16:00:00+00:00",
    "schedule": null, "timezone": "UTC", "seats": 2, "scoring": "round", "target": 500,
    "move_time": 1.0, "mean_time": 0.1, "show_up_time": 300.0, "rated": true}"""
    assert TournamentSpec.from_json(stored) == parse_spec("""
        name = "cup"
        variants = "zelda"
        entrants = ["a/b", "c/d"]
        yardsticks = ["random"]
        one_per_author = true
        starts_at = 2030-05-17T16:00:00Z
        format = "gauntlet"
        games = 9
        tables = 4
        seeding = "listed"
    """)


def test_200_bots_over_three_variants_are_59700_matches():
    assert plan_size(parse(), 200, 0) == Size(59_700, 59_700 * 200)


@pytest.mark.parametrize(
    ("keys", "entrants", "size"),
    [
        ({}, 1001, "1,001 entrants"),
        ({"games": 1_000_001}, 2, "1,000,001 games a match"),
        ({"variants": str(list("abcde")), "games": 1}, 1000, "2,497,500 matches, and the limit"),
        ({"games": 1000}, 1000, "1,498,500,000 games, and the limit"),
    ],
)
def test_a_tournament_past_a_limit_is_refused_with_its_size(keys, entrants, size):
    with pytest.raises(LimitError, match=size):
        plan_size(parse(**keys), entrants, 0)


@pytest.mark.parametrize(
    ("keys", "entrants", "message"),
    [
        ({}, 1, "needs at least 2, and has 1"),
        ({"seats": 4, "groups": 2}, 7, "in 2 groups needs at least 8"),
        ({"seats": 4, "extra": "[[stages]]\nadvance = 3\n[[stages]]"}, 9, "raise advance"),
    ],
)
def test_too_few_entrants_are_refused(keys, entrants, message):
    with pytest.raises(InvalidInputError, match=message):
        plan_size(parse(**keys), entrants, 0)


def test_a_target_without_a_scoring_is_not_ignored():
    with pytest.raises(InvalidInputError, match='add scoring = "points"'):
        parse(target=300)
    assert parse(target=300, scoring='"points"').target == 300


@pytest.mark.parametrize("listed", ['["group:a", "group:b"]', '["greedy", "All"]'])
def test_a_group_listed_with_others_is_told_the_way_out(listed):
    with pytest.raises(InvalidInputError, match="yardsticks = "):
        parse(entrants=listed)


def test_a_ladder_needs_no_games_and_always_has_the_anchor():
    spec = parse('format = "Ladder"\nprecision = "7.5"', games=None, entrants='"all"')
    assert (spec.is_ladder, spec.precision, spec.yardsticks) == (True, 7.5, ("random",))
    assert parse('format = "ladder"').yardsticks == ()


@pytest.mark.parametrize(
    ("extra", "mistake"),
    [
        ("precision = 10", 'It needs format = "ladder"'),
        ('format = "ladder"\nprecision = 0', "a number from 1 to 200"),
        ('format = "ladder"\nschedule = "@daily"', "plays whenever a version is new"),
        ('[[stages]]\nformat = "ladder"', "no stages"),
        ("forbid_house_imports = true", "Add hosted_only"),
    ],
)
def test_a_ladders_keys_and_the_ban_on_imports_are_checked(extra, mistake):
    with pytest.raises(InvalidInputError, match=mistake):
        parse(extra)
