"""Between the engine and the messages of the play stream."""

from contextlib import suppress

from unoarena.errors import ConflictError, UnoArenaError
from unoarena.rules import Action, ActionKind, Event, Variant, _codes, get_variant
from unoarena.rules._cards import COLORS, any_color, make_card
from unoarena.rules._events import KINDS
from unoarena.rules._shuffle import seed_hash
from unoarena.rules._table import Table
from unoarena.rules._variant import CardRule, Design
from unoarena.v1 import play_pb2 as pb

# What a client of release 0.1.0 copes with, whatever colours the engine gains.
_UNSTATED = pb.Understanding(colors=["red", "yellow", "green", "blue"])


def catalogue_of(variant: Variant) -> pb.Catalogue:
    actions = variant._rules.catalogue.actions
    return pb.Catalogue(
        key=variant.key,
        name=variant.name,
        definition=variant.definition,
        cards=[
            pb.CardInfo(
                name=rule.card.name,
                color=rule.card.color or "",
                symbol=rule.card.symbol,
                points=rule.card.points,
                count=rule.count,
            )
            for rule in variant._design.cards
        ],
        actions={a.id: a.name for a in actions if a.kind is not ActionKind.OTHER},
        event_kinds={code: kind.value for code, kind in KINDS.items()},
        colors=[color.value for color in COLORS],
    )


def variant_of(catalogue: pb.Catalogue) -> Variant:
    """The variant; if it is newer than this SDK, its names alone, which are enough to play."""
    with suppress(UnoArenaError):
        known = get_variant(catalogue.definition, files=False)
        ours = catalogue_of(known)
        same_cards = [card.name for card in ours.cards] == [card.name for card in catalogue.cards]
        if same_cards and ours.colors == catalogue.colors and ours.actions == catalogue.actions:
            return known
    rules = tuple(
        CardRule(make_card(i, any_color(c.color), c.symbol, c.points), c.count)
        for i, c in enumerate(catalogue.cards)
    )
    variant = Variant(catalogue.name, Design(rules), catalogue.definition)
    variant.known = False
    variant._rules.catalogue.learn(list(catalogue.colors), dict(catalogue.actions))
    return variant


def events_of(variant: Variant, packed: bytes) -> list[Event]:
    return variant._rules.catalogue.events(_codes.unpack(packed))


def actions_of(variant: Variant, ids: bytes) -> tuple[Action, ...]:
    return variant._rules.catalogue.choices(ids).actions


def check_understanding(hello: pb.Hello) -> None:
    """Refuse a bot that would be sent a word which it says that it has no code for."""
    stated = hello.understands if hello.HasField("understands") else _UNSTATED
    for what, understood, used in (
        ("colours", stated.colors, COLORS),
        ("action kinds", stated.action_kinds, [k for k in ActionKind if k is not ActionKind.OTHER]),
        ("event kinds", stated.event_kinds, KINDS.values()),
    ):
        if understood and (lacking := [word for word in used if word not in understood]):
            raise ConflictError(
                f"This arena's games have {what} that the bot's hello does not say it "
                f"understands: {', '.join(lacking)}. Update the bot, or the SDK that it uses."
            )


def game_start(
    table: Table, variant: Variant, handle: int, game_id: str, seat: int, bots: list[str]
) -> pb.GameStart:
    return pb.GameStart(
        game=handle,
        id=game_id,
        variant=variant.key,
        seat=seat,
        bots=bots,
        scoring=table.scoring,
        target=table.target,
        seed_hash=seed_hash(table.seed),
    )


def _news(table: Table, seat: int, heard: int) -> bytes:
    return _codes.pack(_codes.seen_by(table.events, heard, len(table.events), seat))


def add_decision(
    batch: pb.PlayResponse, table: Table, number: int, handle: int, heard: int, allowed: float
) -> None:
    """Add the table's open decision, for a seat that has had its first `heard` events."""
    # Setting fields one by one is quicker than passing them to `add`.
    decision = batch.decisions.add()
    decision.id = number
    decision.game = handle
    decision.legal_actions = table.choices.ids
    decision.hand = bytes(table.hands[table.seat])
    decision.top = table.top
    decision.color = table.color
    decision.direction = table.direction
    decision.hand_sizes = bytes([len(hand) for hand in table.hands])
    decision.draw_pile_size = len(table.pile)
    decision.time_allowed = allowed
    decision.events = _news(table, table.seat, heard)
    decision.events_before = heard
    if table.penalty:
        decision.penalty = table.penalty
    if table.round > 1:
        decision.scores.extend(table.scores)


def add_news(batch: pb.PlayResponse, table: Table, handle: int, seat: int, heard: int) -> None:
    """Add events that ask nothing. Only a person's stream gets these."""
    batch.decisions.add(game=handle, events=_news(table, seat, heard), events_before=heard)


def game_end(table: Table, handle: int, seat: int, heard: int) -> pb.GameEnd:
    return pb.GameEnd(
        game=handle,
        events=_news(table, seat, heard),
        events_before=heard,
        winner=table.winner,
        seed=table.seed,
    )
