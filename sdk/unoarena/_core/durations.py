"""Lengths of time, written the same way in files and in flags."""

import re

_AMOUNT = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*([a-z]*)\s*")
_UNITS = {
    name: seconds
    for names, seconds in (
        ("ms msec millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    )
    for name in names.split()
}


def to_seconds(written: str) -> float | None:
    """From `250ms`, `1.5 minutes`, `1h 30m` or a bare number of seconds; else None."""
    written = written.strip().lower()
    amounts = _AMOUNT.findall(written[:80])
    if not amounts or len(written) > 80 or _AMOUNT.sub("", written):
        return None
    if len(amounts) == 1 and not amounts[0][1]:
        return float(amounts[0][0])
    if any(unit not in _UNITS for _, unit in amounts):
        return None
    return round(sum(float(amount) * _UNITS[unit] for amount, unit in amounts), 9)
