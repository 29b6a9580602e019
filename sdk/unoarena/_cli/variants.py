"""`unoarena variants`: list, show and check variants."""

import click

from unoarena._core.terminal.output import json_option, print_json, print_table, progress, say
from unoarena.rules import VARIANTS, Variant, get_variant


def _summary(variant: Variant) -> dict[str, object]:
    return {
        "name": variant.name,
        "key": variant.key,
        "cards": len(variant.deck),
        "hand_size": variant.hand_size,
        "max_seats": variant.max_seats,
        "house_rules": variant.house_rules,
        "wilds": {c.name: variant.deck.count(c) for c in variant.deck if c.is_wild},
    }


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def variants(context: click.Context, as_json: bool) -> None:
    """List the built-in variants, or show or check one."""
    if context.invoked_subcommand:
        return
    editions = [get_variant(name) for name in VARIANTS]
    if as_json:
        print_json([_summary(variant) for variant in editions])
        return
    print_table(
        ["variant", ">cards", "wilds"], [(v.name, len(v.deck), _wilds(v)) for v in editions]
    )
    say("\nA variant file's path works wherever these names do. Try: unoarena variants show zelda")


def _wilds(variant: Variant) -> str:
    wilds = dict.fromkeys(card for card in variant.deck if card.is_wild)
    return ", ".join(f"{variant.deck.count(card)} {card}" for card in wilds)


@variants.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print the deck and rules of a variant, given its NAME or its file."""
    from unoarena._core.variant_text import deck_rows, rule_sentences

    variant = get_variant(name)
    deck, rules = deck_rows(variant), rule_sentences(variant)
    if as_json:
        details = {"definition": variant.definition, "deck": deck, "rules": rules}
        print_json(_summary(variant) | details)
        return
    rows = [
        (row.symbol, _colors(row.colors), row.count, row.total, row.points, row.effect)
        for row in deck
    ]
    print_table(["card", "colours", ">each", ">in all", ">points", "effect"], rows, variant.key)
    say("\n" + "\n".join(rules))


def _colors(colors: tuple[str, ...]) -> str:
    return "all four" if len(colors) == 4 else ", ".join(colors) or "wild"


@variants.command()
@click.argument("file")
@click.option(
    "--seats",
    type=int,
    multiple=True,
    help="A table size to measure; may be repeated.  [default: 2 and 4]",
)
@click.option(
    "--rounds",
    type=click.IntRange(1, 10_000_000),
    default=5000,
    show_default=True,
    help="Rounds to measure at each size.",
)
@click.option(
    "--games",
    type=click.IntRange(1, 1_000_000),
    default=108,
    show_default=True,
    help="Games to check move by move.",
)
@json_option
def check(file: str, seats: tuple[int, ...], rounds: int, games: int, as_json: bool) -> None:
    """Test a variant FILE, and say how long its rounds last and how fair the first seat is."""
    from unoarena._authoring.variant_check import check_properties, measure

    variant = get_variant(file)
    sizes = sorted(set(seats or (2, min(4, variant.max_seats))))
    for size in sizes:
        variant.check_seats(size)
    with progress("Checking games", games) as update:
        check_properties(variant, games, update)
    tables = []
    for size in sizes:
        with progress(f"Measuring {size} seats", rounds) as update:
            tables.append(measure(variant, size, rounds, update))
    if as_json:
        print_json(_summary(variant) | {"games_checked": games, "tables": tables})
        return
    say(
        f"{variant.key} deals up to {variant.max_seats} seats. In {games:,} random games, cards "
        "were conserved, nothing hidden showed, and every game ended and replayed.\n"
    )
    columns = [">seats", ">rounds", ">mean turns", ">longest", ">at turn limit"]
    rows = [
        (
            *(t.seats, t.rounds, f"{t.mean_turns:.1f}", t.longest, f"{t.at_turn_limit:.1%}"),
            *(f"{t.first_seat_wins:.1%} ({t.low:.1%} to {t.high:.1%})", f"{1 / t.seats:.1%}"),
        )
        for t in tables
    ]
    print_table([*columns, ">first seat wins (95% interval)", ">fair share"], rows)


COMMANDS = [variants]
