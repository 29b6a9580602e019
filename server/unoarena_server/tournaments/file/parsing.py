"""Reading a tournament file, and checking its keys against one another."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from unoarena._core.elo import ANCHOR
from unoarena._core.text import MAX_FILE_BYTES, parse_toml, unknown
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.file.models import STAGE_KEYS, StageTable, TournamentFile
from unoarena_server.tournaments.file.sections import Section, read_section
from unoarena_server.tournaments.formats.size import MAX_ENTRANTS
from unoarena_server.tournaments.spec import Stage, TournamentSpec
from unoarena_server.validation.error_list import refuse

_MOST_SUGGESTIONS = 5
_LADDER_GAMES = 1000
# TOML's parser takes time and memory as the square of a key's depth, as in `a.b.c = 1`.
_MOST_DOTS = 5_000
_DEEP_HEADER = re.compile(r"^[ \t]*\[(?:[^.\n]*\.){20}", re.MULTILINE)

_ONLY_FOR = {
    "groups": ("round-robin",),
    "challengers": ("gauntlet",),
    "legs": ("swiss",),
    "tables": ("round-robin", "gauntlet"),
}
_NOT_FOR_A_LADDER = {
    "schedule": "plays whenever a version is new",
    "show_up_time": "waits for nobody",
    "seeding": "has no seeds",
}

_Top = Section[TournamentFile]
_Stage = Section[StageTable]


def parse_spec(text: str) -> TournamentSpec:
    """Read a tournament file, or raise InvalidInputError with all of its mistakes."""
    top = read_section(TournamentFile, _parse_toml(text))
    _check_times(top)
    if "target" in top.values.model_fields_set and "scoring" not in top.written:
        top.mistake("target", 'A game is one round unless you add scoring = "points".')
    stages = _read_stages(top)
    for stage in stages:
        _check_stage(stage, top.values, first=stage is stages[0], last=stage is stages[-1])
    _check_yardsticks(top, stages)
    _check_ladder(top, stages)
    if top.values.forbid_house_imports and not (
        top.values.hosted_only or top.is_wrong("hosted_only")
    ):
        top.mistake("forbid_house_imports", "Only an upload's code is seen. Add hosted_only = true")
    refuse("The tournament file", top.mistakes + [each for s in stages for each in s.mistakes])
    return _to_spec(top.values, stages)


def _parse_toml(text: str) -> dict[str, Any]:
    if len(text) > MAX_FILE_BYTES:
        raise InvalidInputError(f"A tournament file is limited to {MAX_FILE_BYTES:,} bytes.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count(".") > _MOST_DOTS or _DEEP_HEADER.search(text.replace("\u00a0", " ")):
        raise InvalidInputError(
            f"This is no tournament file: it has over {_MOST_DOTS:,} dots, or a [heading] with 20."
        )
    return parse_toml(text)


def _to_spec(file: TournamentFile, sections: list[_Stage]) -> TournamentSpec:
    stages = [replace(Stage(**dict(s.values)), name=_stage_name(s, sections)) for s in sections]
    if stages[0].format == "gauntlet" and not stages[0].challengers:
        stages[0] = replace(stages[0], challengers=file.entrants.bots[:1])
    yardsticks = file.yardsticks
    if stages[0].format == "ladder":
        stages[0] = replace(stages[0], games=stages[0].games or _LADDER_GAMES)
        listed = {bot.partition("@")[0] for bot in (*file.entrants.bots, *yardsticks)}
        yardsticks += () if ANCHOR in listed else (ANCHOR,)
    fields = {key: value for key, value in file if key not in (*STAGE_KEYS, "entrants")}
    fields |= {
        "stages": tuple(stages),
        "games": file.games or stages[0].games,
        "yardsticks": yardsticks,
        "timezone": file.timezone or "UTC",
    }
    return TournamentSpec(**fields, **file.entrants._asdict())


def _read_stages(top: _Top) -> list[_Stage]:
    if "stages" not in top.written:
        return [_inherit(read_section(StageTable, {}), top, STAGE_KEYS)]
    for key in sorted(top.written.keys() & STAGE_KEYS - {"games", "seeding"}):
        top.mistake(key, "The file has [[stages]], so move this into one of them.")
    stages = [
        _inherit(
            read_section(StageTable, table, f"stage {number}, "),
            top,
            ("games", "seeding") if number == 1 else ("games",),
        )
        for number, table in enumerate(top.values.stages, 1)
    ]
    names = [_stage_name(stage, stages).casefold() for stage in stages]
    for index, name in enumerate(names):
        if name in names[:index]:
            stages[index].mistake("name", f"Two stages are called {name!r}. Rename one.")
    return stages


def _inherit(stage: _Stage, top: _Top, keys: Iterable[str]) -> _Stage:
    """Give a stage those of these keys that only the top of the file has."""
    taken = {key: top.written[key] for key in keys if key in top.written.keys() - stage.written}
    sound = {key: getattr(top.values, key) for key in taken if not top.is_wrong(key)}
    return replace(
        stage, values=stage.values.model_copy(update=sound), written=stage.written | taken
    )


def _format(stage: _Stage) -> str | None:
    return None if stage.is_wrong("format") else stage.values.format


def _stage_name(stage: _Stage, stages: list[_Stage]) -> str:
    alike = [other for other in stages if _format(other) == _format(stage)]
    suffix = f"-{stages.index(stage) + 1}" if len(alike) > 1 else ""
    return stage.values.name or f"{_format(stage)}{suffix}"


def _check_times(top: _Top) -> None:
    for key in ("entry_deadline", "starts_at"):
        if key in top.written and "schedule" in top.written:
            top.mistake(key, "This is for a single tournament. Remove it, or remove the schedule.")
    deadline, start = top.values.entry_deadline, top.values.starts_at
    if deadline and start and deadline > start and top.values.format != "ladder":
        top.mistake("entry_deadline", "This is later than starts_at. Entries must close first.")


def _check_stage(stage: _Stage, file: TournamentFile, *, first: bool, last: bool) -> None:
    if "games" not in stage.written and _format(stage) != "ladder":
        stage.mistake("games", "This is missing. Add a line such as games = 200")
    for key, formats in _ONLY_FOR.items():
        if key in stage.written and (own := _format(stage)) and own not in formats:
            wanted = " or ".join(f'"{name}"' for name in formats)
            stage.mistake(key, f"A {own} has no use for this. It needs format = {wanted}.")
    if last and "advance" in stage.written:
        stage.mistake("advance", "No stage follows this one. Add [[stages]], or remove the key.")
    for key in ("seeding", "challengers"):
        if not first and key in stage.written:
            stage.mistake(key, "Only the first stage takes this: results decide it for the rest.")
    if file.entrants.bots:
        listed = file.entrants.bots + file.yardsticks
        known = {*listed, *(bot.partition("@")[0] for bot in listed)}
        strangers = [bot for bot in stage.values.challengers if bot not in known]
        for index, bot in enumerate(strangers):
            # Finding the nearest name is slow in a long list.
            near = listed[:MAX_ENTRANTS] if first and index < _MOST_SUGGESTIONS else ()
            stage.mistake("challengers", unknown("entrant", bot, near))


def _check_ladder(top: _Top, stages: list[_Stage]) -> None:
    formats = {_format(stage) for stage in stages}
    if "ladder" not in formats:
        for key in ("precision", "daily_games"):
            if key in top.written and None not in formats:
                top.mistake(key, 'Only a ladder has a use for this. It needs format = "ladder".')
        return
    if "stages" in top.written:
        top.mistake(
            "stages", 'A ladder has no end, and so no stages. Put format = "ladder" on top.'
        )
    for key, why in _NOT_FOR_A_LADDER.items():
        if key in top.written:
            top.mistake(key, f"A ladder {why}. Remove this.")


def _check_yardsticks(top: _Top, stages: list[_Stage]) -> None:
    yardsticks, entrants = top.values.yardsticks, set(top.values.entrants.bots)
    for bot in yardsticks:
        if "/" in bot:
            top.mistake("yardsticks", f"{bot!r} is an author's bot. Only house bots can be.")
        elif bot in entrants:
            top.mistake("yardsticks", f"{bot!r} is also an entrant. Keep it in one list.")
    if yardsticks and stages and all(_format(stage) == "knockout" for stage in stages):
        top.mistake("yardsticks", "They sit out a knockout. List them as entrants instead.")
