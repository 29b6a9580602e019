"""The fixed point of all ratings, and how differences from it are written."""

ANCHOR = "random"
"""The house bot whose Elo is fixed in every pool."""
ANCHOR_ELO = 1000.0


def signed(difference: float) -> str:
    return f"{round(difference):+d}".replace("-", "−")


def span(low: float, high: float) -> str:
    return f"{signed(low)} to {signed(high)}"
