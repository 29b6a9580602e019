"""The published editions."""

from dataclasses import replace

from unoarena.rules._variant import STANDARD, Design

EDITIONS: dict[str, Design] = {
    "wilderness": STANDARD.counting({"wild": 4, "wild-draw-four": 4}),
    "zelda": replace(
        STANDARD.counting({"wild": 4, "wild-draw-four": 4, "wild-triforce": 4}),
        opening="number",
        wilds_bluff=True,
    ),
    "mario-kart": STANDARD.counting({"wild-draw-four": 4, "wild-item-box": 8}),
}

ALIASES = {"classic": "wilderness"}
