from dataclasses import MISSING, fields

import pytest

from unoarena import exports
from unoarena._core.marks.credit import best_mark, credited
from unoarena._core.marks.scales import Bands, Yardsticks
from unoarena.errors import ConflictError, InvalidInputError
from unoarena.records import Entry, Match, Standing, Tournament


def record(kind, **given):
    """With zero for every field that the test does not care about."""
    return kind(**{f.name: 0 for f in fields(kind) if f.default is MISSING} | given)


def standing(bot="ada/sly", **given):
    return record(Standing, **{"bot": bot, "version": 1, "games": 100, **given})


def cup(*standings, ladder=False):
    return record(Tournament, name="cup", standings=standings, ladder=ladder)


def match(yardstick, won, lost, **given):
    given = {"counted": True, "absent": (), **given}
    return record(Match, bots=("ada/sly@1", f"{yardstick}@1"), wins=(won, lost), **given)


@pytest.mark.parametrize(
    ("rate", "mark", "words"),
    [
        (0.57, 10, "57% in 100 games: the band from 57%."),
        (0.56996, 8, "56.9% in 100 games: the band from 50%."),
        (0.499, 2, "49.9% in 100 games: below 50%."),
    ],
)
def test_a_win_rate_earns_the_highest_band_that_it_reaches(rate, mark, words):
    verdict = Bands({57: 10, 50: 8}, below=2).judge(standing(win_rate=rate))
    assert (verdict.mark, verdict.note) == (mark, f"ada/sly@1 has a win rate of {words}")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Bands({0.55: 10}, 0), "per cent"),
        (lambda: Bands({55: 8, 50: 10}, 0), "a lower win rate gives 10"),
        (lambda: Yardsticks(cup(standing("random")), [], {"greedy": 8}, 0), "did: random"),
    ],
)
def test_a_scale_that_cannot_be_meant_is_refused(make, message):
    with pytest.raises(InvalidInputError, match=message):
        make()


@pytest.mark.parametrize(
    ("matches", "mark", "reason"),
    [
        ([match("random", 60, 40), match("greedy", 59, 41)], 6, ""),
        ([match("random", 59, 41), match("greedy", 40, 60)], 0, "below-scale"),
        ([match("greedy", 30, 20), match("greedy", 30, 20)], 8, ""),
        ([match("random", 60, 40), match("greedy", 90, 10, counted=False)], 6, "not-met"),
        (
            [match("random", 0, 9), match("greedy", 9, 0, walkovers=91, absent=("ada/sly@1",))],
            0,
            "below-scale",
        ),
    ],
)
def test_a_yardstick_is_beaten_only_by_more_than_luck(matches, mark, reason):
    tournament = cup(standing("random"), standing("greedy"))
    verdict = Yardsticks(tournament, matches, {"random": 6, "greedy": 8}, 0).judge(standing())
    assert (verdict.mark, verdict.reason) == (mark, reason)


def test_in_a_ladder_the_intervals_must_not_overlap():
    def rated(bot, elo, **given):
        return standing(bot, elo=elo, elo_low=elo - 15, elo_high=elo + 15, **given)

    ladder = cup(rated("random", 1000), rated("greedy", 1060), ladder=True)
    scale = Yardsticks(ladder, [], {"random": 6, "greedy": 8}, 0)
    assert scale.judge(rated("ada/sly", 1085, ladder_state="settled")) == (
        6,
        "",
        "ada/sly@1 is shown to beat random (Elo 1070 to 1100, against 985 to 1015), and is not "
        "shown to beat greedy (Elo 1070 to 1100, against 1045 to 1075).",
    )
    unsettled = [rated("ada/sly", 1091, ladder_state="placing")]
    assert best_mark(record(Entry), unsettled, scale, None)[1][:2] == (8, "unsettled")
    unplayed = [standing("ada/sly", games=0, ladder_state="over-budget")]
    assert best_mark(record(Entry), unplayed, scale, 0)[1][:2] == (None, "unsettled")


def test_each_person_gets_their_teams_best_mark_or_the_reason_for_none():
    standings = [
        standing("red/a", win_rate=0.4),
        standing("red/b", win_rate=0.6),
        standing("ada/old", win_rate=0.1),
        standing("cy/copy", win_rate=0.9, disqualified=True),
        standing("removed-7/bot-1", win_rate=0.9),
    ]
    people = [
        record(Entry, author=name, team=team, reason=reason, note="Why.")
        for name, team, reason in [("ada", "red", ""), ("bo", "red", ""), ("cy", "", ""),
                                   ("di", "", "late")]
    ]  # fmt: skip
    scale = Bands({50: 8}, 0)
    verdicts = [best_mark(*each, scale, None)[1][:2] for each in credited(standings, people)]
    assert verdicts == [(8, ""), (8, ""), (None, "disqualified"), (None, "late")]


def marks(ada, bo):
    return [
        {"author": "ada", "name": "Ada King", **ada, "mark": 7.5, "explanation": "Good."},
        {"author": "bo", "name": "", **bo, "mark": None, "explanation": "Late."},
    ]


def table(rows, system, **options):
    rows = exports.gradebook(rows, system, **{"assignment": "Bot", "points": 10, **options})
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def test_each_system_gets_its_own_layout():
    rows = marks(
        {"Canvas ID": "71", "SIS User ID": "042", "email": "a@x.org", "OrgDefinedId": "#042"},
        {"canvas_user_id": "72", "email": "b@x.org", "Username": "#bli"},
    )
    assert table(rows, "canvas") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Bot"],
        ["Points Possible", "", "", "", "", 10],
        ["Ada King", "71", "042", "", "", 7.5],
        ["bo", "72", "", "", "", None],
    ]
    assert table(rows, "moodle") == [
        ["Email address", "Full name", "Bot", "Bot (Feedback)"],
        ["a@x.org", "Ada King", 7.5, "Good."],
        ["b@x.org", "bo", "-", "Late."],
    ]
    assert table(rows, "brightspace") == [
        ["OrgDefinedId", "Username", "Bot Points Grade", "End-of-Line Indicator"],
        ["#042", "", 7.5, "#"],
        ["", "#bli", None, "#"],
    ]


def test_a_file_that_the_system_could_not_match_is_not_written():
    rows = marks({"id": "71"}, {"id": ""})
    with pytest.raises(ConflictError, match=r"Import the class list that Canvas.*--id-column"):
        table(rows, "canvas")
    with pytest.raises(ConflictError, match=r"these have none: bo\..*--skip-missing-ids"):
        table(rows, "canvas", id_column="ID")
    written = table(rows, "canvas", id_column="ID", skip_missing_ids=True)
    assert written[2:] == [["Ada King", "", "71", "", "", 7.5]]
    with pytest.raises(ConflictError, match="ada, bo have the same Email address"):
        table(marks({"email": "home@x.org"}, {"email": "Home@x.org"}), "moodle")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"points": 5}, "more than the 5 points"), ({"assignment": "Final Score"}, "--assignment")],
)
def test_an_assignment_that_could_not_take_the_marks_is_refused(options, message):
    with pytest.raises(InvalidInputError, match=message):
        table(marks({"Canvas ID": "71"}, {"Canvas ID": "72"}), "canvas", **options)
