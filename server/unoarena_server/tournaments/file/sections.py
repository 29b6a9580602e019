"""Validating a file's keys one by one, and going on after a mistake so that all are reported."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.file.models import StageTable, TournamentFile
from unoarena_server.tournaments.file.values import MistakesError

M = TypeVar("M", StageTable, TournamentFile)

_MOST_KEYS = 100
_SPELLINGS = {key.replace("_", ""): key for key in TournamentFile.model_fields} | {"rounds": "legs"}
# For a key that is required, and missing or wrong. They cause no further mistake.
_STAND_INS = {"name": "unnamed", "variants": "wilderness", "entrants": "all"}


@dataclass(eq=False)
class Section(Generic[M]):
    """The top of the file, or one of its stages, as far as it could be read."""

    values: M
    """A wrong key has its default here."""
    written: dict[str, Any]
    place: str
    mistakes: list[str]

    def mistake(self, key: str, message: str) -> None:
        self.mistakes.append(f"{self.place}{key}: {message}")

    def is_wrong(self, key: str) -> bool:
        return key in self.written and key not in self.values.model_fields_set


def read_section(model: type[M], table: dict[str, Any], place: str = "") -> Section[M]:
    if len(table) > _MOST_KEYS:
        raise InvalidInputError(f"This is no tournament file: it has over {_MOST_KEYS} keys.")
    written: dict[str, Any] = {}
    mistakes = []
    for spelt, value in table.items():
        key = _SPELLINGS.get(re.sub(r"[-_\s]", "", spelt.lower()), spelt)
        if key in written:
            mistakes.append(f"{place}{key}: This is set twice. Keep one.")
        written.setdefault(key, value)
    values, errors = _validate(model, written)
    in_file_order = sorted(errors, key=lambda e: [*written, e["loc"][0]].index(e["loc"][0]))
    mistakes += [place + message for error in in_file_order for message in _explain(model, error)]
    known = {key: value for key, value in written.items() if key in model.model_fields}
    return Section(values, known, place, mistakes)


def _validate(model: type[M], written: dict[str, Any]) -> tuple[M, list[ErrorDetails]]:
    try:
        return model.model_validate(written), []
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
    wrong = {error["loc"][0] for error in errors}
    sound = {key: value for key, value in written.items() if key not in wrong}
    # What only fails without the wrong keys, as a local time does without its zone, is no mistake.
    return _validate(model, _STAND_INS | sound if model is TournamentFile else sound)[0], errors


def _explain(model: type[M], error: ErrorDetails) -> Iterator[str]:
    key = str(error["loc"][0])
    if error["type"] == "missing":
        example = json.dumps((model.model_fields[key].examples or [""])[0])
        yield f"{key}: This is missing. Add a line such as {key} = {example}"
    elif error["type"] != "extra_forbidden":
        cause = error.get("ctx", {}).get("error", error["msg"])
        for message in cause.mistakes if isinstance(cause, MistakesError) else [cause]:
            yield f"{key}: {message}"
    elif key in TournamentFile.model_fields:
        yield f"{key}: This is for the whole tournament. Move it above [[stages]]."
    else:
        yield unknown("key", key, model.model_fields)
