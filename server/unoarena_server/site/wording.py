"""Numbers, times and settings as people read them."""

from datetime import datetime

STRIKE_REASONS = {
    "late": "answered too late",
    "illegal": "chose an illegal action",
    "error": "raised an error",
}


def number(value: float) -> str:
    return f"{value:,.0f}"


def compact(value: float) -> str:
    """For an axis: 2,500 is `2.5k`."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.2f} ms" if seconds < 0.01 else f"{seconds * 1000:.0f} ms"
    if seconds < 10:
        return f"{seconds:.2g} s"
    for size, unit, most in ((1, "s", 90), (60, "min", 90), (3600, "h", 48)):
        if seconds < size * most:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86400:,.0f} days"


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def scoring(mode: str, target: int) -> str:
    if mode == "round":
        return "single rounds"
    return f"first to {target:,} points" if mode == "points" else f"lowest score at {target:,}"


def strike_reason(reason: str) -> str:
    return STRIKE_REASONS.get(reason, reason)
