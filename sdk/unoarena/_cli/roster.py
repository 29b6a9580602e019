"""`unoarena user import`."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unoarena._cli.connection import warn_if_local, with_client
from unoarena._core.terminal.output import json_option, print_json, print_table, say
from unoarena._core.text import some
from unoarena.errors import ConflictError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Account, RosterImport

_MOST_SKIPPED_SHOWN = 20


@click.command("import")
@click.argument("roster", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For the mail merge. [default: ROSTER-invitations.csv]",
)
@click.option(
    "--encoding",
    metavar="NAME",
    help="Such as cp1250. UTF-8, UTF-16 and Windows-1252 are read without it.",
)
@click.option(
    "--name-column",
    "name_columns",
    metavar="HEADER",
    multiple=True,
    help="Where the names are. Give it twice for first and last names.",
)
@click.option("--id-column", metavar="HEADER", default="", help="Know people by this column alone.")
@click.option(
    "--group-column",
    "group_columns",
    metavar="HEADER",
    multiple=True,
    help="Where the groups are. It may be repeated.",
)
@click.option("--team-column", metavar="HEADER", default="", help="Where the teams are.")
@click.option("--anonymous", is_flag=True, help="Give new accounts names that reveal nobody.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@json_option
@with_client
def import_(
    client: "Client", roster: Path, output: Path | None, dry_run: bool, as_json: bool, **how: Any
) -> None:
    """Add an author for each student in a class list, and write their invitations.

    ROSTER is a CSV file or a workbook: your own list, or an export from Canvas, Moodle, Google
    Classroom, Brightspace, Blackboard, Gradescope or GitHub Classroom.
    """
    target = _unused(output or roster.with_name(f"{roster.stem}-invitations.csv"))
    if roster.exists() and not dry_run:
        _check_writable(target)
    done = client.import_roster(roster, dry_run=dry_run, **how)
    if done.created:
        _write_invitations(target, done)
    counts = {"created": len(done.new), "updated": len(done.updated), "unchanged": done.unchanged}
    if as_json:
        new = [each.name for each in done.new]
        more = {"new": new, "skipped": done.skipped, "layout": done.layout, "dry_run": dry_run}
        print_json({**counts, "invitations": str(target) if done.created else None, **more})
        return
    _tell_how_it_was_read(done)
    if dry_run and done.new:
        rows = [(e.name, e.full_name, ", ".join(e.groups), e.team) for e in done.new]
        print_table(["new account", "name", "groups", "team"], rows)
    summary = ", ".join(f"{count:,} {word}" for word, count in counts.items())
    say(f"Accounts{' if you import it' if dry_run else ''}: {summary}.")
    if done.updated:
        say(f"{'To update' if dry_run else 'Updated'}: {some(done.updated)}.")
    _tell_what_is_new(done, how["anonymous"])
    if dry_run:
        say("This was a dry run, and nothing has changed.")
    elif done.created:
        say(f"The new invitations are in {target}. It holds tokens: keep it private.")
        warn_if_local(done.created[0])


def _tell_how_it_was_read(done: "RosterImport") -> None:
    say(done.layout)
    for row in done.skipped[:_MOST_SKIPPED_SHOWN]:
        say(f"Skipped line {row.line}, {row.text!r}: {row.reason}.")
    if rest := done.skipped[_MOST_SKIPPED_SHOWN:]:
        say(f"Skipped {len(rest):,} more, which --json lists.")


def _tell_what_is_new(done: "RosterImport", anonymous: bool) -> None:
    if groups := sorted({group for each in done.new for group in each.groups}):
        say(f"The newcomers' groups: {some(groups)}.")
    if anonymous and (done.updated or done.unchanged):
        say("Accounts that exist keep their names. To change one, run: unoarena user rename")
    elif not anonymous and (numbered := [e.name for e in done.new if _is_numbered(e)]):
        say(f"Numbered, since somebody else has the name: {some(numbered)}.")


def _is_numbered(account: "Account") -> bool:
    number = account.name.rpartition("-")[2]
    return number.isdecimal() and number not in account.full_name


def _check_writable(target: Path) -> None:
    """Tokens are shown once, so make sure first that they can be written down."""
    import tempfile

    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise ConflictError(f"Cannot write {target}: {error.strerror}. Give --output.") from None


def _write_invitations(target: Path, done: "RosterImport") -> None:
    from unoarena import exports
    from unoarena._core.login import write_private
    from unoarena._core.spreadsheet import write_csv

    rows, table = exports.invitations(done.created), io.BytesIO()
    write_csv(table, list(rows[0]), (row.values() for row in rows))
    write_private(target, table.getvalue().decode())


def _unused(path: Path) -> Path:
    """An earlier import's file holds tokens that exist nowhere else, so it is never replaced."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate
