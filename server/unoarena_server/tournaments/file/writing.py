"""A stored tournament as a file again, for editing or for making another like it."""

from dataclasses import MISSING, fields
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import tomli_w

from unoarena_server.tournaments.spec import Stage, TournamentSpec

_DURATIONS = ("move_time", "mean_time", "show_up_time")
_WRITTEN_APART = ("stages", "games", "bots", "group", "everyone")


def write_spec(spec: TournamentSpec) -> str:
    """It reads back as the same spec. Keys that have their defaults are left out."""
    keys = {key: value for key, value in _changed(spec).items() if key not in _WRITTEN_APART}
    keys["entrants"] = (
        "all" if spec.everyone else f"group:{spec.group}" if spec.group else spec.bots
    )
    for key, value in keys.items():
        if isinstance(value, datetime):
            keys[key] = _local(value, ZoneInfo(spec.timezone))
        elif key in _DURATIONS:
            keys[key] = f"{value:.15g}s"
    if spec.entry_deadline or spec.starts_at:
        keys["timezone"] = spec.timezone
    if "target" in keys:
        keys["scoring"] = spec.scoring
    first, *later = map(_changed, spec.stages)
    if not later and first["name"] == first["format"] and first["games"] == spec.games:
        del first["name"]
        return tomli_w.dumps(keys | first)
    stages = (f"\n[[stages]]\n{tomli_w.dumps(each)}" for each in (first, *later))
    return tomli_w.dumps(keys | {"games": spec.games}) + "".join(stages)


def _changed(values: TournamentSpec | Stage) -> dict[str, Any]:
    own = ((field, getattr(values, field.name)) for field in fields(values))
    return {f.name: value for f, value in own if f.default is MISSING or value != f.default}


def _local(time: datetime, zone: ZoneInfo) -> str:
    """With its offset only in the hour that comes twice, as the clocks go back."""
    local = time.astimezone(zone)
    if local.utcoffset() == local.replace(fold=1 - local.fold).utcoffset():
        local = local.replace(tzinfo=None)
    return local.isoformat(" ", "auto" if local.second or local.microsecond else "minutes")
