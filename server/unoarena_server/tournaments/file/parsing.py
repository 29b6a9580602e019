"""Reading a tournament file."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, get_args
from zoneinfo import ZoneInfo

from unoarena._core.text import MAX_FILE_BYTES, parse_toml, unknown
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.file import values
from unoarena_server.tournaments.formats.size import MAX_ENTRANTS
from unoarena_server.tournaments.spec import SEEDING_PREFIX, Format, Stage, TournamentSpec
from unoarena_server.tournaments.timetable import find_zone, next_run
from unoarena_server.validation.error_list import refuse
from unoarena_server.validation.names import check_name

MAX_STAGES = 10
MAX_VARIANTS = 50
# Far above the limit on entrants, which is checked later and then names the tournament's size.
_LONGEST_LIST = 20_000
_MOST_KEYS = 100
_MOST_SUGGESTIONS = 5
# TOML's parser takes time and memory as the square of a key's depth, as in `a.b.c = 1`.
_MOST_DOTS = 5_000
_DEEP_HEADER = re.compile(r"^[ \t]*\[(?:[^.\n]*\.){20}", re.MULTILINE)

_Reader = Callable[[Any], Any]
_Fields = dict[str, Any]


def parse_spec(text: str) -> TournamentSpec:
    """Read a tournament file, or raise InvalidInputError with all of its mistakes."""
    if len(text) > MAX_FILE_BYTES:
        raise InvalidInputError(f"A tournament file is limited to {MAX_FILE_BYTES:,} bytes.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count(".") > _MOST_DOTS or _DEEP_HEADER.search(text.replace("\u00a0", " ")):
        raise InvalidInputError(
            f"This is no tournament file: it has over {_MOST_DOTS:,} dots, or a [heading] with 20."
        )
    mistakes: list[str] = []
    top = _Section(parse_toml(text), "", mistakes)
    top.read(_TOURNAMENT_KEYS | _STAGE_KEYS)
    for key, example in _REQUIRED.items():
        if key not in top.written:
            top.mistake(key, f"This is missing. Add a line such as {key} = {example}")
    _check_times(top)
    if "target" in top.fields and "scoring" not in top.written:
        top.mistake("target", 'A game is one round unless you add scoring = "points".')
    top.fields |= top.fields.pop("entrants", {})
    sections = _stage_sections(top)
    for index, section in enumerate(sections):
        _check_stage(section, top, first=index == 0, last=index == len(sections) - 1)
    _check_entries(top, sections)
    refuse("The tournament file", mistakes)

    stages = [_stage(section, sections) for section in sections]
    if stages[0].format == "gauntlet" and not stages[0].challengers:
        stages[0] = replace(stages[0], challengers=top.fields.get("bots", ())[:1])
    fields = {key: value for key, value in top.fields.items() if key not in _STAGE_KEYS}
    fields |= {"stages": tuple(stages), "games": top.fields.get("games", stages[0].games)}
    return TournamentSpec(**fields)


class _Section:
    """The top of the file, or one of its stages, as far as it could be read."""

    def __init__(self, table: Mapping[str, Any], place: str, mistakes: list[str]) -> None:
        self.place = place
        self.mistakes = mistakes
        self.written: set[str] = set()
        self.fields: _Fields = {}
        self._table = table

    def mistake(self, key: str, message: str) -> None:
        self.mistakes.append(f"{self.place}{key}: {message}")

    def read(self, readers: Mapping[str, _Reader]) -> None:
        if len(self._table) > _MOST_KEYS:
            raise InvalidInputError(f"This is no tournament file: it has over {_MOST_KEYS} keys.")
        for written, value in self._table.items():
            key = _key(written)
            if key in self.written:
                self.mistake(key, "This is set twice. Keep one.")
            elif key in readers:
                self.written.add(key)
                self.convert(key, value, readers[key])
            elif key in _TOURNAMENT_KEYS:
                self.mistake(key, "This is for the whole tournament. Move it above [[stages]].")
            else:
                self.mistakes.append(self.place + unknown("key", written, readers))

    def convert(self, key: str, value: object, reader: _Reader) -> None:
        self.fields.pop(key, None)
        try:
            self.fields[key] = reader(value)
        except values.MistakesError as error:
            for message in error.mistakes:
                self.mistake(key, message)
        except InvalidInputError as error:
            self.mistake(key, str(error))

    @property
    def format(self) -> str | None:
        """The format, or None if a wrong one was written."""
        return self.fields.get("format") if "format" in self.written else "round-robin"


def _key(written: str) -> str:
    return _SPELLINGS.get(re.sub(r"[-_\s]", "", written.lower()), written)


def _stage(section: _Section, sections: list[_Section]) -> Stage:
    fields: _Fields = {"name": _stage_name(section, sections), "format": section.format}
    fields |= {key: value for key, value in section.fields.items() if key in _STAGE_KEYS}
    return Stage(**fields)


def _stage_name(section: _Section, sections: list[_Section]) -> str:
    # At the top of the file, `name` is the tournament's.
    if section.place and "name" in section.fields:
        return str(section.fields["name"])
    shared = sum(other.format == section.format for other in sections) > 1
    return f"{section.format}-{sections.index(section) + 1}" if shared else str(section.format)


def _check_times(top: _Section) -> None:
    zone = ZoneInfo(top.fields.get("timezone", "UTC")) if "timezone" in top.written else None
    for key in ("entry_deadline", "starts_at"):
        if key in top.fields:
            top.convert(key, top.fields[key], partial(values.moment, zone=zone))
        if key in top.written and "schedule" in top.written:
            top.mistake(key, "This is for a single tournament. Remove it, or remove the schedule.")
    deadline, start = top.fields.get("entry_deadline"), top.fields.get("starts_at")
    if deadline and start and deadline > start:
        top.mistake("entry_deadline", "This is later than starts_at. Entries must close first.")


def _stage_sections(top: _Section) -> list[_Section]:
    if "stages" not in top.written:
        return [top]
    for key in sorted(top.written & _STAGE_KEYS.keys() - {"games", "seeding"}):
        top.mistake(key, "The file has [[stages]], so move this into one of them.")
    sections: list[_Section] = []
    for number, table in enumerate(top.fields.get("stages", ()), 1):
        section = _Section(table, f"stage {number}, ", top.mistakes)
        section.read(_STAGE_KEYS | {"name": partial(values.title, what="stage")})
        for key in ("games", "seeding") if number == 1 else ("games",):
            if key in top.written - section.written:
                section.written.add(key)
                if key in top.fields:
                    section.fields[key] = top.fields[key]
        sections.append(section)
    names = [_stage_name(section, sections).casefold() for section in sections]
    for index, name in enumerate(names):
        if name in names[:index]:
            sections[index].mistake("name", f"Two stages are called {name!r}. Rename one.")
    return sections


def _check_stage(stage: _Section, top: _Section, *, first: bool, last: bool) -> None:
    if "games" not in stage.written:
        stage.mistake("games", "This is missing. Add a line such as games = 200")
    for key, formats in _ONLY_FOR.items():
        if key in stage.written and stage.format and stage.format not in formats:
            wanted = " or ".join(f'"{name}"' for name in formats)
            stage.mistake(key, f"A {stage.format} has no use for this. It needs format = {wanted}.")
    if last and "advance" in stage.written:
        stage.mistake("advance", "No stage follows this one. Add [[stages]], or remove the key.")
    for key in ("seeding", "challengers"):
        if not first and key in stage.written:
            stage.mistake(key, "Only the first stage takes this: results decide it for the rest.")
    if top.fields.get("bots"):
        listed = top.fields["bots"] + top.fields.get("yardsticks", ())
        known = {*listed, *(bot.partition("@")[0] for bot in listed)}
        strangers = [bot for bot in stage.fields.get("challengers", ()) if bot not in known]
        for index, bot in enumerate(strangers):
            # Finding the nearest name is slow in a long list.
            near = listed[:MAX_ENTRANTS] if first and index < _MOST_SUGGESTIONS else ()
            stage.mistake("challengers", unknown("entrant", bot, near))


def _check_entries(top: _Section, stages: list[_Section]) -> None:
    yardsticks = top.fields.get("yardsticks", ())
    bots = set(top.fields.get("bots", ()))
    for bot in yardsticks:
        if "/" in bot:
            top.mistake("yardsticks", f"{bot!r} is an author's bot. Only house bots can be.")
        elif bot in bots:
            top.mistake("yardsticks", f"{bot!r} is also an entrant. Keep it in one list.")
    if yardsticks and stages and all(stage.format == "knockout" for stage in stages):
        top.mistake("yardsticks", "They sit out a knockout. List them as entrants instead.")


def _entrants(value: object) -> _Fields:
    listed = isinstance(value, list)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        if [key.lower() for key in value] != ["group"]:
            raise InvalidInputError('A table here has one key, as in { group = "class-a" }.')
        (group,) = value.values()
        written = values.title(group, "group")
        return {"group": check_name(written, "group")}
    if isinstance(value, str):
        kind, colon, group = value.partition(":")
        if colon and kind.strip().lower() == "group":
            return {"group": check_name(group, "group")}
        if value.strip().lower() == "all":
            return {"everyone": True}
    if value == []:
        raise InvalidInputError('The list is empty. Name some bots, or write "all".')
    if not listed:
        raise values.wrong(value, 'a list of bots in brackets, "all" or "group:NAME"')
    if isinstance(value, list) and any(_names_many(item) for item in value):
        raise InvalidInputError(
            'A group, or "all", cannot be listed with others. For several groups, write "all";'
            ' for house bots beside them, add a line such as yardsticks = ["greedy"]'
        )
    return {"bots": _bots(value)}


def _names_many(item: object) -> bool:
    return isinstance(item, str) and bool(re.match(r"\s*(all\s*$|group\s*:)", item.lower()))


def _bots(value: object) -> tuple[str, ...]:
    return values.distinct(value, values.bot, _LONGEST_LIST)


def _variants(value: object) -> tuple[str, ...]:
    if variants := values.distinct(value, values.text, MAX_VARIANTS):
        return variants
    raise InvalidInputError(f"Name at least one, as in variants = {_REQUIRED['variants']}")


def _schedule(value: object) -> str:
    schedule = " ".join(values.text(value).split())
    next_run(schedule, "UTC", datetime(2000, 1, 1, tzinfo=UTC))
    return schedule


def _seeding(value: object) -> str:
    kind, colon, name = values.text(value).partition(":")
    if not colon or kind.strip().lower() + colon != SEEDING_PREFIX:
        return values.choice(kind + colon + name, "seeding", _SEEDINGS)
    series, slash, run = name.partition("/")
    number = f"/{values.whole(run, 1)}" if slash else ""
    return SEEDING_PREFIX + values.title(series, "tournament") + number


def _stages(value: object) -> list[dict[str, Any]]:
    tables = [value] if isinstance(value, dict) else value
    if not (isinstance(tables, list) and tables and all(isinstance(t, dict) for t in tables)):
        raise InvalidInputError("Start each stage with a line that reads [[stages]].")
    if len(tables) > MAX_STAGES:
        raise InvalidInputError(f"The file has {len(tables):,}; the limit is {MAX_STAGES}.")
    return tables


def _once_zone_is_known(value: object) -> object:
    return value


_SEEDINGS = ("rating", "listed", f"{SEEDING_PREFIX}NAME")
_REQUIRED = {"name": '"friday"', "variants": '["wilderness"]', "entrants": '["random", "greedy"]'}
_TOURNAMENT_KEYS: dict[str, _Reader] = {
    "name": partial(values.title, what="tournament"),
    "variants": _variants,
    "entrants": _entrants,
    "yardsticks": _bots,
    "one_per_author": values.flag,
    "hosted_only": values.flag,
    "entry_deadline": _once_zone_is_known,
    "starts_at": _once_zone_is_known,
    "schedule": _schedule,
    "timezone": lambda value: find_zone(values.text(value)).key,
    "seats": partial(values.whole, low=2, high=10),
    "scoring": partial(values.choice, what="scoring", choices=("round", "points", "low-score")),
    "target": partial(values.whole, low=1, high=2000),
    "move_time": partial(values.duration, low="1ms", high="60s"),
    "mean_time": partial(values.duration, low="0s", high="60s"),
    "show_up_time": partial(values.duration, low="0s", high="7d"),
    "rated": values.flag,
    "stages": _stages,
}
_STAGE_KEYS: dict[str, _Reader] = {
    "format": partial(values.choice, what="format", choices=get_args(Format)),
    "games": partial(values.whole, low=1),
    "groups": partial(values.whole, low=1, high=500),
    "challengers": _bots,
    "legs": partial(values.whole, low=1, high=100),
    "tables": partial(values.whole, low=1, high=1000),
    "advance": partial(values.whole, low=1, high=1000),
    "seeding": _seeding,
}
_ONLY_FOR = {
    "groups": ("round-robin",),
    "challengers": ("gauntlet",),
    "legs": ("swiss",),
    "tables": ("round-robin", "gauntlet"),
}
_SPELLINGS = {key.replace("_", ""): key for key in _TOURNAMENT_KEYS | _STAGE_KEYS} | {
    "rounds": "legs"
}
