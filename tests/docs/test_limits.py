"""Every figure on the page of limits is the one in the code."""

import re

import pytest

from tests.support.project import doc
from unoarena import Game, _client
from unoarena._authoring import cache
from unoarena._authoring import settings as bot_settings
from unoarena._authoring.duel import defaults
from unoarena._authoring.tuning import parameters
from unoarena._cli import analyse, tune
from unoarena._core import game_log, interrupts, text, variant_files
from unoarena._core.decisions import parquet
from unoarena._core.durations import to_seconds
from unoarena._core.programs import config, lines, program
from unoarena._core.uploads import archive, needs
from unoarena._core.uploads import names as file_names
from unoarena.analysis import _analysis, _judge, _luck
from unoarena.errors import InvalidInputError
from unoarena.rl import _vector
from unoarena.rules import _actions, _definition, _game, _rounds, _table, _variant, _vocabulary
from unoarena.sim import _arguments, _chances
from unoarena_server.accounts import sign_ins, users
from unoarena_server.accounts.rosters import limits as roster
from unoarena_server.analysis import reports
from unoarena_server.api import calls, gate, operations, service
from unoarena_server.arbiter import games, play_service, referee, state
from unoarena_server.bots import identity, output, registry
from unoarena_server.commands.serve import serve
from unoarena_server.launcher import supervisor
from unoarena_server.runtime import settings, stopping
from unoarena_server.runtime.times import TIMES
from unoarena_server.site import dispatch as site_dispatch
from unoarena_server.site import forms, sent_forms
from unoarena_server.site.pages import downloads
from unoarena_server.tournaments import timetable
from unoarena_server.tournaments.file import parsing, values
from unoarena_server.tournaments.formats import size
from unoarena_server.tournaments.lifecycle import challenges, corrections, legs, trials
from unoarena_server.validation import names
from unoarena_workers.matches import builds, dispatch, hosting, leases, link, picking, placement
from unoarena_workers.sandbox import building, group
from unoarena_workers.sandbox.limits import BUILD_LIMITS, Limits
from unoarena_workers.tasks import analysis, base, play

UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "ms": 0.001, "days": 86_400}
SANDBOX = Limits()
UPLOAD_LIMIT = next(option for option in serve.params if option.name == "upload_limit")


def figures(cell):
    """The numbers in some text, in bytes or seconds where they have a unit."""
    found = re.findall(r"(\d+(?:,\d{3})*) ?([A-Za-z]*)", cell)
    return [int(number.replace(",", "")) * UNITS.get(unit, 1) for number, unit in found]


def bounds(key):
    """The least and the most that a tournament file takes, as its refusal gives them."""
    with pytest.raises(InvalidInputError) as refusal:
        parsing.parse_spec(f'name = "a"\nvariants = "zelda"\nentrants = "all"\n{key} = 9999999')
    low, high = re.search(
        rf'{key}.* from "?([\w,]+)"? to "?(\w+(?:,\d+)*)', str(refusal.value)
    ).groups()
    return [to_seconds(low), to_seconds(high.replace(",", ""))]


IN_THE_CODE = {
    "`move_time`": bounds("move_time"),
    "`mean_time`": bounds("mean_time"),
    "`show_up_time`": bounds("show_up_time"),
    "strikes that forfeit a game": [games.STRIKES_TO_FORFEIT],
    "time that a bot may be away during a match (its grace)": [referee.GRACE],
    "time for an upload to start": [hosting.START_SECONDS],
    "size, unpacked": [archive.DEFAULT_LIMIT, UPLOAD_LIMIT.type.max],
    "files": [file_names.MAX_FILES, file_names.MAX_NAME_BYTES],
    "`requirements.txt` and `bot.toml`": [needs.MAX_REQUIREMENTS_BYTES, config.MAX_CONFIG_BYTES],
    "a build's time": [TIMES.build],
    "a build's memory": [BUILD_LIMITS.memory],
    "a build's processes and open files": [BUILD_LIMITS.processes, BUILD_LIMITS.open_files],
    "a build's `/tmp`": [BUILD_LIMITS.disk, BUILD_LIMITS.files],
    "a build's output": [BUILD_LIMITS.output],
    "what a build leaves": [building.MAX_BUILT_BYTES, file_names.MAX_FILES],
    "a worker's builds at once": [builds.FEWEST_AT_ONCE],
    "built programs that a worker keeps": [builds.MOST_KEPT_BYTES],
    "a worker's wait before it tries a failed toolchain or a passed version again": [
        builds.TRY_AGAIN_SECONDS
    ],
    "an answer's line": [lines.MAX_ANSWER_BYTES],
    "restarts before a program is given up": [program.MOST_RESTARTS, program._ANSWERS_A_RESTART],
    "its first answer, on its author's machine": [program.START_SECONDS],
    "a later answer, where no clock runs": [program.HANG_SECONDS],
    "builds in an author's cache": [cache.ALWAYS_KEPT, cache.DAYS_KEPT * 86_400],
    "memory, for all its processes": [SANDBOX.memory],
    "threads running at once": [group._MAX_RUNNING],
    "processes and threads": [SANDBOX.processes],
    "open files in a process": [SANDBOX.open_files],
    "size of `/tmp`": [SANDBOX.disk],
    "files in `/tmp`": [SANDBOX.files],
    "output for each start": [SANDBOX.output],
    "rate of output": [SANDBOX.output_rate, SANDBOX.output_burst],
    "output kept for `bot logs`": [output.MAX_OUTPUT],
    "connections to the arbiter": [SANDBOX.connections],
    "an account's or a team's bots, but for retired ones and those whose every upload failed": [
        users.DEFAULT_MAX_BOTS
    ],
    "an account's uploads in 24 hours, with the new trials that it asks for": [
        users.DEFAULT_MAX_UPLOADS
    ],
    "the games of its challenges in 24 hours": [
        users.DEFAULT_MAX_CHALLENGE_GAMES,
        challenges._POINTS_A_ROUND,
    ],
    "a challenge": [challenges.MAX_GAMES, challenges.MAX_RIVALS],
    "its challenges at once": [challenges.MAX_AT_ONCE],
    "the highest quota": sorted({*users.MAX_QUOTAS.values()}),
    "an account's groups": [users.MAX_GROUPS],
    "versions of one bot": [registry.MAX_VERSIONS],
    "the name of an account, bot or tournament": [names.MAX_NAME_LENGTH],
    "a roster": [roster.MAX_ROSTER_BYTES, roster.MAX_ROWS, roster.MAX_COLUMNS],
    "a roster's workbook": [
        roster.MAX_WORKBOOK_BYTES,
        roster.MAX_WORKBOOK_MEMORY,
        roster.MAX_WORKBOOK_SECONDS,
    ],
    "a roster's cell": [roster.MAX_CELL_LENGTH, roster.MAX_NAME_CELL_LENGTH],
    "entrants, with yardsticks": [size.MAX_ENTRANTS],
    "games in a match": [size.MAX_GAMES_A_MATCH],
    "matches": [size.MAX_MATCHES],
    "games": [size.MAX_GAMES],
    "variants": [values.MAX_VARIANTS],
    "stages": [values.MAX_STAGES],
    "`groups`": bounds("groups")[1:],
    "`legs`": bounds("legs")[1:],
    "`tables`": bounds("tables")[1:],
    "`precision`": bounds("precision"),
    "matches repeated in one call": [corrections.MAX_REPEATS],
    "a `schedule`": [timetable._LONGEST_SCHEDULE],
    "a tournament file": [text.MAX_FILE_BYTES, parsing._MOST_DOTS],
    "seats": [2, _actions.MAX_SEATS],
    "the target score": [1, _game.MAX_TARGET],
    "turns in a round": [_table.MAX_TURNS],
    "rounds in a game": [_rounds.MAX_ROUNDS],
    "cards in a deck": [_variant.MAX_DECK],
    "different cards": [_variant.MAX_CARD_KINDS, len(Game().variant.cards)],
    "points for a card": [0, _variant.MAX_POINTS],
    "effects on a card": [_vocabulary.MAX_EFFECTS],
    "N in an effect": [1, _vocabulary.MAX_DRAWN],
    "hand size": [1, _definition.MAX_HAND_SIZE],
    "a variant's name": [_definition.MAX_NAME],
    "a variant file": [variant_files.MAX_VARIANT_BYTES, _definition.MAX_DEFINITION],
    "a game log, unpacked": [game_log.MAX_UNPACKED_BYTES],
    "a bot with its settings": [bot_settings.MAX_CHARACTERS],
    "games in a duel": [defaults.MAX_GAMES],
    "`--jobs`": [defaults.MAX_JOBS],
    "attributes tuned at once": [parameters.MAX_PARAMETERS],
    "the ends of a range": [parameters.MAX_BOUND],
    "`--games` and `--confirm` of `tune`": [tune.GAMES.min, tune.GAMES.max],
    "decisions in memory while Parquet is written": [parquet.ROWS_A_GROUP],
    "playouts in one call": [_chances.MAX_PLAYOUTS],
    "games of a vector environment": [_vector.MAX_ENVS],
    "`threads`": [_arguments.MAX_THREADS],
    "a message from a bot": [play_service.MAX_MESSAGE_BYTES],
    "a fingerprint": [identity.MAX_FINGERPRINT],
    "streams": [referee.MAX_STREAMS_A_VERSION, play_service.MAX_STREAMS_A_TOKEN],
    "games at once on a stream": [referee.MAX_GAMES_A_STREAM],
    "messages and answers that match no open decision": [state._JUNK_A_SECOND, state._JUNK_BURST],
    "time to send the hello": [play_service._HELLO_SECONDS],
    "time for which a bot may stop reading": [play_service._BLOCKED_SECONDS],
    "calls with one token": [gate.CALLS_A_SECOND, gate.CALLS_IN_A_BURST],
    "one token's calls in progress": [gate.CALLS_SIDE_BY_SIDE],
    "wrong tokens from one address": [gate.FAILED_LOGINS_A_MINUTE],
    "a request": [service.MAX_REQUEST_BYTES],
    "a request with an upload": [archive.MAX_OVERHEAD],
    "a text in a request, other than a file": [operations.MAX_TEXT],
    "a page of a list": [calls.MAX_PAGE_SIZE, calls.DEFAULT_PAGE_SIZE],
    "the Python client's wait for one call": [_client._CALL_SECONDS],
    "its retries while the arena is unavailable": [_client._RETRY_SECONDS],
    "a sign-in": [sign_ins.LIFE.total_seconds()],
    "browsers signed in with one token": [sign_ins.MOST_A_TOKEN],
    "the link that `serve` prints": [sign_ins.CODE_LIFE.seconds / 60],
    "time for which new invitations can be shown again": [sent_forms.KEPT_FOR.seconds / 60],
    "a form with no file or code": [forms.MAX_FORM_BYTES],
    "a form with files or code": [site_dispatch.BESIDES_AN_UPLOAD],
    "one token's requests under `/me` and `/console`": [site_dispatch.SIDE_BY_SIDE],
    "time for which a visitor may stop sending or reading": [TIMES.stall],
    "downloads of `games.jsonl` at once": [downloads.MOST_EXPORTS],
    "time for games in flight to finish, after SIGTERM": [stopping.DRAIN_SECONDS],
    "time for the roles of `serve` to start": [TIMES.role_start, TIMES.install],
    "time for one role to stop": [stopping.STOP_SECONDS],
    "time for a whole `serve` to stop": [2 * supervisor.STOP_SECONDS],
    "steps of a game whose luck is counted": [_luck.MOST_STEPS],
    "decisions of a game that are judged": [_judge.MOST_DECISIONS],
    "`--games` of `analyse`": [analyse.MAX_GAMES],
    "its examples": [_analysis.MAX_EXAMPLES],
    "an analysis on the site": [
        reports.MAX_GAMES,
        reports.MAX_DECISIONS,
        analysis.ANALYSIS_SECONDS,
    ],
    "one author's versions analysed on the site in a day": [reports.MAX_A_DAY],
    "a slice of measuring": [analysis.SLICE_SECONDS],
    "a worker's lease on a match": [leases.LEASE.total_seconds()],
    "silence before a worker gives up on an arbiter": [link.ARBITER_GONE],
    "a worker's tasks at once": [settings.DEFAULT_CONCURRENCY],
    "matches in a bundle": [dispatch.MATCHES_A_BUNDLE],
    "a bundle's slice": [TIMES.slice, TIMES.hosted_slice, play.WIND_DOWN_SECONDS],
    "one tournament's matches in flight, for each worker": [
        picking.MATCHES_A_WORKER,
        placement.UPLOADS_A_WORKER,
    ],
    "a worker's sandboxes": [
        hosting.MEMORY_A_SANDBOX,
        hosting.FEWEST_SANDBOXES,
        hosting.MOST_SANDBOXES,
    ],
    "a tournament's wait for its last ratings": [legs.RATINGS_PATIENCE.total_seconds()],
    "tries of a task that meets a bug": [base.MOST_FAILURES],
    "failures of a match in a row, with no game stored": [leases.MAX_FAILURES],
}


def test_every_row_gives_the_figures_in_the_code():
    rows = re.findall(r"^\| (?!what \|)(.+?) \| (.+?) \|", doc("reference/limits"), re.MULTILINE)
    assert {what: figures(limit) for what, limit in rows} == IN_THE_CODE


def test_the_figures_that_other_pages_give_are_the_real_ones():
    for page, words in [
        ("guides/entering-a-bot", f"{trials.GAMES_AN_EDITION} games against `random`"),
        ("guides/entering-a-bot", f"more than {trials.STRIKES_FORGIVEN} strikes"),
        ("design/faults", f"is killed after {interrupts.STOP_SECONDS:.0f} s"),
        ("design/faults", f"needs {2 * supervisor.STOP_SECONDS:.0f} s at most"),
    ]:
        assert words in " ".join(doc(page).split())
