"""`unoarena export marks`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from unoarena._cli.connection import with_client
from unoarena._cli.export_files import (
    note_if_partial,
    started,
    table_options,
    tournament_option,
    write_table,
)
from unoarena._core.terminal.output import note
from unoarena._core.text import some

if TYPE_CHECKING:
    from unoarena import Client

_Step = TypeVar("_Step")

_REASONS = {
    "below-scale": "Below the scale",
    "not-met": "Marked without games against a higher yardstick",
    "unsettled": "Not settled on the ladder",
    "failed-trial": "Failed the trial",
    "house-imports": "Imports the house bots",
}


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise click.BadParameter(f"{text!r} is not a number from 0 up, such as 8 or 7.5.")
    return int(number) if number.is_integer() else number


def _mark(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    return None if text is None else _number(text)


def _steps(read: Callable[[str], _Step], example: str) -> Callable[..., dict[_Step, float]]:
    def parse(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> dict[_Step, float]:
        steps: dict[_Step, float] = {}
        for text in texts:
            step, _equals, mark = (part.strip() for part in text.partition("="))
            if not (step and mark):
                raise click.BadParameter(f"{text!r} should be like {example}.")
            if read(step) in steps:
                raise click.BadParameter(f"{step} is given twice.")
            steps[read(step)] = _number(mark)
        return steps

    return parse


@click.command()
@tournament_option
@click.option(
    "--for",
    "system",
    type=click.Choice(["canvas", "moodle", "brightspace", "plain"], case_sensitive=False),
    default="plain",
    help="The course system that will import the file. [default: plain]",
)
@click.option(
    "--band",
    "bands",
    metavar="PERCENT=MARK",
    multiple=True,
    callback=_steps(lambda text: _number(text.removesuffix("%")), "55=10"),
    help="The mark for this win rate or more. Give one for each band.",
)
@click.option(
    "--beats",
    metavar="BOT=MARK",
    multiple=True,
    callback=_steps(str.casefold, "greedy=8"),
    help="The mark for a bot that is shown to beat this one. Give one for each yardstick.",
)
@click.option(
    "--below",
    metavar="MARK",
    default="0",
    callback=_mark,
    help="For an entry that is below the scale. [default: 0]",
)
@click.option(
    "--no-entry",
    metavar="MARK",
    callback=_mark,
    help="For a student with no entry that counts. [default: an empty cell]",
)
@click.option("--group", default="", metavar="NAME", help="Only the students in this group.")
@click.option(
    "--assignment", metavar="NAME", help="Its name in the gradebook. [default: the tournament's]"
)
@click.option(
    "--points", metavar="MARK", callback=_mark, help="Points possible. [default: the highest mark]"
)
@click.option(
    "--id-column",
    metavar="HEADER",
    default="",
    help="The roster's column of student numbers, if the roster came from elsewhere.",
)
@click.option(
    "--skip-missing-ids", is_flag=True, help="Leave out those whom the system cannot find."
)
@table_options
@with_client
def marks(
    client: "Client",
    tournament: str,
    system: str,
    assignment: str | None,
    points: float | None,
    id_column: str,
    skip_missing_ids: bool,
    **options: Any,
) -> None:
    """Write each student's mark, for a course system to import."""
    from unoarena import exports
    from unoarena._core.marks.gradebooks import lay_out

    how = {name: options.pop(name) for name in ("output", "form", "as_json")}
    shown = started(client, tournament)
    rows = marked = exports.marks(client, shown.name, **options)
    left_out: list[str] = []
    if system != "plain":
        highest = max([*options["bands"].values(), *options["beats"].values()])
        rows, left_out = lay_out(
            marked,
            system,
            assignment=shown.name if assignment is None else assignment,
            points=highest if points is None else points,
            id_column=id_column,
            skip_missing_ids=skip_missing_ids,
        )
    write_table(list(rows[0]), rows, **how)
    note_if_partial(shown)
    _summarise([row for row in marked if row["author"] not in left_out])
    if left_out:
        note(f"Left out, for want of an id: {some(left_out)}.")
    if system in ("canvas", "brightspace"):
        note("This layout has no place for explanations. To see each one, use --for plain.")


def _summarise(rows: Sequence[dict[str, Any]]) -> None:
    counts = Counter(row["mark"] for row in rows)
    unmarked = counts.pop(None, 0)
    parts = [f"{count:,} got {mark:g}" for mark, count in sorted(counts.items(), reverse=True)]
    note(f"Marks: {', '.join([*parts, f'{unmarked:,} got none'] if unmarked else parts)}.")
    authors = defaultdict(list)
    for row in rows:
        authors[row["reason"]].append(row["author"])
    for reason in sorted(filter(None, authors)):
        words = _REASONS.get(reason, reason.replace("-", " ").capitalize())
        note(f"{words}: {some(authors[reason], 30)}.")
