"""`unoarena check`."""

import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from unoarena._cli import local_bots
from unoarena._core.interrupts import ending_in_time
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError
from unoarena.rules import VARIANTS, Variant, get_variant

if TYPE_CHECKING:
    from unoarena._authoring.check.examiner import Examiner, Findings
    from unoarena._authoring.check.upload import Upload

_MOST_PROBLEMS_SHOWN = 10
_HEADINGS = {"exception": "An error", "illegal": "An illegal answer", "late": "A late answer"}

_clock_option = partial(click.option, type=local_bots.duration, show_default=True, metavar="TIME")


@click.command()
@click.argument("spec", metavar="[BOT]", required=False)
@click.option("--listen", is_flag=True, help="Wait for a bot in any language on a local port.")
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
@local_bots.pdb_option
@output.json_option
def check(
    spec: str | None,
    listen: bool,
    port: int,
    variants: tuple[str, ...],
    move_time: float,
    mean_time: float,
    debug: bool,
    as_json: bool,
) -> None:
    """Take a bot through every kind of decision in every variant, against the clock."""
    from unoarena._authoring.check.examiner import Examiner, LocalCandidate
    from unoarena._authoring.check.upload import try_upload
    from unoarena._authoring.lint import doubts
    from unoarena._authoring.loading import load_bot, set_up
    from unoarena.bots import HOUSE_BOTS

    if listen == (spec is not None):
        raise InvalidInputError("Give either a BOT, or --listen for one that will connect.")
    rules = list(dict.fromkeys(map(get_variant, variants or VARIANTS)))
    upload = None
    if spec is None:
        name, findings = _check_remote(port, rules, move_time, mean_time)
    else:
        with local_bots.ending_at_ctrl_c(debug), local_bots.bot_output_to_stderr():
            loaded = load_bot(spec)
            set_up(loaded.bot)
            name, examiner = loaded.name, Examiner(LocalCandidate(loaded.bot), move_time, mean_time)
            examiner.on_error = local_bots.post_mortem if debug else None
            findings = examiner.examine(rules) if debug else _with_progress(examiner, rules)
        findings.warnings += doubts(loaded.bot)
        if findings.passed and not findings.played:
            findings.warnings.append("It never chose to play a card. Does play() lack a return?")
        if loaded.bot not in HOUSE_BOTS.values():
            upload = try_upload(loaded.source)
    if as_json:
        output.print_json(_as_json(name, findings, upload))
    else:
        _report(name, findings, move_time, mean_time, upload)
    if not findings.passed:
        sys.exit(1)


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


def _report(
    name: str, findings: "Findings", move_time: float, mean_time: float, upload: "Upload | None"
) -> None:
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
    if upload:
        _report_upload(upload, findings.passed)
    if findings.passed:
        output.say("\nPassed: no error, no illegal answer, and none late.")
    else:
        strikes = sum(problem.count for problem in findings.problems.values())
        reason = findings.stopped or f"The arena would have given {strikes:,} strike(s)."
        output.say(f"\nFailed. {reason}")


def _report_upload(upload: "Upload", passed: bool) -> None:
    if upload.problem:
        output.say(f"\nAn upload would be refused. {upload.problem}")
    else:
        files = "1 file" if upload.files == 1 else f"{upload.files:,} files"
        trial = "" if passed else " It may then fail its trial."
        output.say(f"\nAn upload would be accepted: {files}, {upload.size:,} bytes.{trial}")
    if upload.missing_imports:
        output.say(
            f"The code imports {', '.join(upload.missing_imports)}. Hosted bots get only the "
            "standard library, unoarena and NumPy, unless the operator adds more. "
            "`unoarena connect` runs a bot on your own machine, with whatever it has."
        )


def _as_json(name: str, findings: "Findings", upload: "Upload | None") -> dict[str, object]:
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
    }


COMMANDS = [check]
