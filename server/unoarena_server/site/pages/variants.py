"""The variants that this arena knows: their decks and rules."""

from sqlalchemy import func, select
from starlette.responses import Response

from unoarena._core.variant_text import deck_rows, rule_sentences
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena.rules import VARIANTS, Card, Variant, get_variant
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.models import StoredVariant
from unoarena_server.store.variants import find_variant

_IN_A_FAN = 5


def find(request: PageRequest) -> Variant:
    try:
        return find_variant(request.session, request.text("variant"))
    except InvalidInputError as error:
        raise NotFoundError(str(error)) from None


def _fan(variant: Variant) -> list[Card]:
    """A few cards, ending with those that set the variant apart."""
    by_symbol: dict[str, list[Card]] = {}
    for card in dict.fromkeys(variant.deck):
        by_symbol.setdefault(card.symbol, []).append(card)
    kinds = list(by_symbol.values())[-_IN_A_FAN:]
    return [cards[at % len(cards)] for at, cards in enumerate(kinds)]


def index(request: PageRequest) -> Response:
    own = StoredVariant.key.not_in(VARIANTS)
    query = select(StoredVariant.definition).where(own)
    query = query.order_by(StoredVariant.created_at.desc(), StoredVariant.key)
    page = request.page(
        lambda start, count: request.session.scalars(query.offset(start).limit(count)).all(),
        request.session.scalar(select(func.count()).where(own)),
        size=12,
    )
    editions, stored = (
        [(variant, _fan(variant)) for variant in (get_variant(t, files=False) for t in texts)]
        for texts in (VARIANTS, page.rows)
    )
    return request.render("variants", editions=editions, stored=stored, page=page)


def show(request: PageRequest) -> Response:
    variant = find(request)
    deck = [
        (
            row,
            [
                variant.card(name)
                for name in [f"{c}-{row.symbol}" for c in row.colors] or [row.symbol]
            ],
        )
        for row in deck_rows(variant)
    ]
    return request.render(
        "variant",
        variant=variant,
        rules=rule_sentences(variant),
        special=[(row, cards) for row, cards in deck if row.effect or cards[0].number is None],
        plain=[
            (row, cards) for row, cards in deck if not row.effect and cards[0].number is not None
        ],
    )
