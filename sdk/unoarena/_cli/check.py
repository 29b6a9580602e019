"""`unoarena check`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import click

from unoarena._cli import connection, local_bots
from unoarena._core.interrupts import ending_in_time
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError, UnoArenaError
from unoarena.rules import VARIANTS, Variant, get_variant

if TYPE_CHECKING:
    from unoarena._authoring.check.examiner import Examiner, Findings
    from unoarena._authoring.check.upload import Upload
    from unoarena.records import Environment

_MOST_PROBLEMS_SHOWN = 10
_SECONDS_TO_ASK = 10.0
_HEADINGS = {"exception": "An error", "illegal": "An illegal answer", "late": "A late answer"}

_clock_option = partial(click.option, type=local_bots.duration, show_default=True, metavar="TIME")


@click.command()
@click.argument("spec", metavar="[BOT]", required=False)
@click.option("--listen", is_flag=True, help="Wait for a bot that speaks gRPC on a local port.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=50052,
    show_default=True,
    metavar="PORT",
    help="For --listen; 0 picks a free one.",
)
@click.option(
    "--variant", "variants", multiple=True, help="Only this one, by name or file. May be repeated."
)
@_clock_option("--move-time", default="1s", help="The most that one decision may take.")
@_clock_option("--mean-time", default="100ms", help="The most that decisions take on average.")
@click.option("--upload", "strict", is_flag=True, help="Also fail if an upload would be refused.")
@local_bots.pdb_option
@connection.server_options
@output.json_option
def check(
    spec: str | None,
    listen: bool,
    port: int,
    variants: tuple[str, ...],
    move_time: float,
    mean_time: float,
    strict: bool,
    debug: bool,
    server: str | None,
    token: str | None,
    as_json: bool,
) -> None:
    """Take a bot through every kind of decision in every variant, against the clock.

    It then says whether the arena that you are logged in to would accept the bot as an upload.
    Without a login, it goes by an arena's defaults.
    """
    from unoarena._authoring.check.examiner import Examiner, LocalCandidate
    from unoarena._authoring.check.upload import try_upload_of
    from unoarena._authoring.loading import is_house_bot, load_bot, playing, warnings_for

    if listen == (spec is not None):
        raise InvalidInputError("Give either a BOT, or --listen for one that will connect.")
    if listen and strict:
        raise InvalidInputError("--upload needs a BOT: one that connects has no files to upload.")
    rules = list(dict.fromkeys(map(get_variant, variants or VARIANTS)))
    upload = arena = None
    if spec is None:
        name, findings = _check_remote(port, rules, move_time, mean_time)
    else:
        with local_bots.ending_at_ctrl_c(debug), local_bots.bot_output_to_stderr():
            loaded = load_bot(spec)
            name = loaded.label
            examiner = Examiner(LocalCandidate(loaded.bot), move_time, mean_time)
            examiner.on_error = local_bots.post_mortem if debug else None
            with playing(loaded.bot):
                findings = examiner.examine(rules) if debug else _with_progress(examiner, rules)
        findings.warnings += warnings_for(loaded)
        if findings.passed and not findings.played:
            findings.warnings.append("It never chose to play a card. Does play() lack a return?")
        if not is_house_bot(loaded.bot):
            arena = _arena(server, token)
            with local_bots.bot_output_to_stderr():
                upload = try_upload_of(loaded, arena.environment)
    if as_json:
        output.print_json(_as_json(name, findings, upload, arena))
    else:
        _report(name, findings, move_time, mean_time)
        if upload and arena:
            _report_upload(upload, arena, findings.passed)
        output.say(f"\n{_last_line(findings, upload, strict)}")
    if not findings.passed or (strict and upload and upload.problem):
        sys.exit(1)


class _Arena(NamedTuple):
    environment: "Environment"
    asked: bool


def _arena(server: str | None, token: str | None) -> _Arena:
    """The author may be offline, so an arena that does not answer is only worth a note."""
    from unoarena import Client
    from unoarena._core.uploads.needs import DEFAULT_ENVIRONMENT

    try:
        client = Client(server, token)
    except UnoArenaError:
        if server or token:
            raise
        return _Arena(DEFAULT_ENVIRONMENT, False)
    try:
        with client:
            found = client.get_environment(timeout=_SECONDS_TO_ASK)
        if found.python:
            return _Arena(found, True)
        output.note("None of the arena's workers can run uploads just now.")
    except UnoArenaError as error:
        output.note(f"The arena cannot say what it has. {error}")
    return _Arena(DEFAULT_ENVIRONMENT, False)


def _check_remote(
    port: int, rules: list[Variant], move_time: float, mean_time: float
) -> tuple[str, "Findings"]:
    from unoarena._authoring.check.examiner import Examiner
    from unoarena._authoring.check.listener import listening

    with ending_in_time(), listening(port) as candidate:
        output.note(f"Listening on {candidate.address} for your bot. Any token will do.")
        candidate.wait_for_bot()
        findings = _with_progress(Examiner(candidate, move_time, mean_time), rules)
        if findings.stopped is None:
            findings.warnings = candidate.try_moving()
    return candidate.name, findings


def _with_progress(examiner: "Examiner", rules: list[Variant]) -> "Findings":
    with output.progress("Variants", len(rules)) as update:

        def show(variant: Variant) -> None:
            update(rules.index(variant), status=f"{examiner.findings.count:,} decisions")

        examiner.on_game = show
        findings = examiner.examine(rules)
        if findings.stopped is None:
            update(len(rules))
    return findings


def _report(name: str, findings: "Findings", move_time: float, mean_time: float) -> None:
    by_variant = findings.decisions
    kinds = sorted({kind for counts in by_variant.values() for kind in counts})
    output.print_table(
        ["decision", *(f">{variant}" for variant in by_variant)],
        ([kind, *(counts[kind] or "" for counts in by_variant.values())] for kind in kinds),
        title=f"{name}: {findings.count:,} decisions in {findings.games.total():,} games",
    )
    if findings.slowest:
        mean = findings.seconds / findings.count
        output.say(f"\nMean time: {mean * 1000:,.2f} ms of {mean_time * 1000:,g} ms. The slowest:")
        for seconds, where, position in findings.slowest:
            output.say(f"  {seconds * 1000:,.2f} ms of {move_time * 1000:,g} ms ({where})")
            if seconds > mean_time:
                output.say(f"    {position}")
    for problem in list(findings.problems.values())[:_MOST_PROBLEMS_SHOWN]:
        times = "once" if problem.count == 1 else f"{problem.count:,} times, first"
        output.say(f"\n{_HEADINGS[problem.fault.reason]}, {times} in {problem.where}:")
        output.say(str(problem.fault))
    for warning in findings.warnings:
        output.say(f"\nWarning: {warning}")


def _last_line(findings: "Findings", upload: "Upload | None", strict: bool) -> str:
    if not findings.passed:
        strikes = sum(problem.count for problem in findings.problems.values())
        return f"Failed. {findings.stopped or f'The arena would have given {strikes:,} strike(s).'}"
    if upload and upload.problem:
        verdict = "Failed" if strict else "Not ready to submit"
        return f"{verdict}: it plays without a strike here, but an upload would be refused."
    return "Passed: no error, no illegal answer, and none late."


def _report_upload(upload: "Upload", arena: _Arena, passed: bool) -> None:
    what = "the arena" if arena.asked else "an arena's defaults"
    output.say(f"\nCompared with {what} (Python {arena.environment.python}):")
    if upload.problem:
        output.say(f"An upload would be refused. {upload.problem}")
    else:
        files = "1 file" if upload.files == 1 else f"{upload.files:,} files"
        trial = "" if passed else " It may then fail its trial."
        output.say(f"An upload would be accepted: {files}, {upload.size:,} bytes.{trial}")
    if upload.missing_imports:
        output.say(
            f"The code imports {', '.join(upload.missing_imports)}, which hosted bots do not get. "
            "`unoarena environment` lists what they do, and the arena's operator can add more. "
            "`unoarena connect` runs a bot on your own machine, with whatever it has."
        )


def _as_json(
    name: str, findings: "Findings", upload: "Upload | None", arena: _Arena | None
) -> dict[str, object]:
    return {
        "bot": name,
        "passed": findings.passed,
        "stopped": findings.stopped,
        "warnings": findings.warnings,
        "games": findings.games.total(),
        "decisions": findings.decisions,
        "mean_seconds": findings.seconds / max(1, findings.count),
        "slowest": [timing._asdict() for timing in findings.slowest],
        "problems": [
            {"reason": p.fault.reason, "count": p.count, "where": p.where, "text": str(p.fault)}
            for p in findings.problems.values()
        ],
        "upload": upload and {"accepted": upload.problem is None, **vars(upload)},
        "compared_with": arena and ("arena" if arena.asked else "defaults"),
    }


COMMANDS = [check]
