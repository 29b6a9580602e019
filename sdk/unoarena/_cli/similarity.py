"""`unoarena similarity`."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import with_client
from unoarena._core.terminal.output import json_option, print_json, progress, say

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import HouseLikeness, Similarity, SimilarPair


@click.command()
@click.option("--tournament", required=True, metavar="NAME")
@click.option(
    "--handout",
    "handouts",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Code that you gave the class, to discount: a file, a folder or a zip. Repeat for more.",
)
@click.option("--retry", is_flag=True, help="Examine again the uploads whose examination failed.")
@json_option
@with_client
def similarity(
    client: "Client", tournament: str, handouts: tuple[Path, ...], retry: bool, as_json: bool
) -> None:
    """List the uploads that are alike in code or in play, or that play like a house bot.

    For organisers. The report is evidence, and decides nothing.
    """
    with progress("Examining uploads") as update:

        def show(now: "Similarity") -> None:
            update(now.examined, now.uploads, now.waiting_for and f"Waiting for {now.waiting_for}")

        report = client.similarity(tournament, handouts=handouts, retry=retry, on_progress=show)
    (print_json if as_json else print_report)(report)


def print_report(report: "Similarity") -> None:
    say(f"{report.tournament} has {_count(report.uploads, 'upload')} to compare.")
    if report.uploads:
        say(report.caution)
        _print_findings(report)
    grouped: dict[str, list[str]] = defaultdict(list)
    for remark in report.remarks:
        grouped[remark.text].append(remark.version)
    if grouped:
        say("\nNot compared, or only in part")
    for text, versions in grouped.items():
        say(f"  {', '.join(versions)}\n    {text}")
    if report.identical or report.pairs or report.like_house_bots:
        say(f"\nTo read the code: unoarena export submissions --tournament {report.tournament}")


def _print_findings(report: "Similarity") -> None:
    say(f"\nIdentical uploads: {len(report.identical) or 'none'}")
    for group in report.identical:
        say(f"  {', '.join(group.versions)}")
        say(f"    They have {_count(group.own_tokens, 'token')} beyond the code that was given.")
    say(f"\nPairs that are alike: {len(report.pairs) or 'none'}")
    if report.pairs and report.usual_agreement is not None:
        usual = report.usual_agreement
        say(f"  Two authors' bots here usually make the same choice in {usual:.0%} of positions.")
    for pair in report.pairs:
        _print_pair(pair)
    if report.cut_short:
        say("\n  There are too many to list. If they share code of yours, give it with --handout.")
    say(f"\nBots that play like a house bot: {len(report.like_house_bots) or 'none'}")
    for found in report.like_house_bots:
        say(f"  {found.version} plays like {found.house_bot}\n    It makes {_agreement(found)}")
        if found.usual_agreement is not None:
            say(
                f"    The others usually agree with it in {found.usual_agreement:.0%} of positions."
            )


def _print_pair(pair: "SimilarPair") -> None:
    ways = ["code"] * pair.alike_in_code + ["play"] * pair.alike_in_play
    say(f"\n  {pair.first} and {pair.second} are alike in {' and in '.join(ways)}")
    if pair.alike_in_code:
        say(
            f"    They share {_count(pair.shared_tokens, 'token')}, "
            f"{pair.code_share:.0%} of the shorter one's own code."
        )
        for name, lines in ((pair.first, pair.first_lines), (pair.second, pair.second_lines)):
            say(f"      {name}: {', '.join(lines)}")
    if pair.positions:
        say(f"    They make {_agreement(pair)}")
    if pair.alike_in_play and pair.others_alike:
        others = _count(pair.others_alike, "other author")
        say(f"    So do the bots of {others}: they may share a source, or an obvious idea.")


def _agreement(found: "SimilarPair | HouseLikeness") -> str:
    same = f"the same choice in {found.same:,} of {found.positions:,} positions"
    if not found.unusual:
        return f"{same}, all as a plain rule or a given bot would."
    return f"{same}, and in {found.unusual_same:,} of the {found.unusual:,} with an unusual choice."


def _count(number: int, word: str) -> str:
    return f"{number:,} {word}{'s' * (number != 1)}"


COMMANDS = [similarity]
