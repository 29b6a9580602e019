"""Log lines, as text or JSON. Pass `tournament`, `match` or `bot` in `extra` to carry them."""

import json
import logging
import sys
from datetime import UTC, datetime

from unoarena._text import printable

_SUBJECTS = ("tournament", "match", "bot")


class _Formatter(logging.Formatter):
    def __init__(self, role: str, as_json: bool) -> None:
        super().__init__()
        self._role = role
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        about = {name: getattr(record, name) for name in _SUBJECTS if hasattr(record, name)}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            line = {"time": time.isoformat(timespec="milliseconds"), "level": record.levelname}
            line |= {"role": self._role, "message": record.getMessage(), **about}
            return json.dumps(line | ({"exception": trace} if trace else {}))
        level = "" if record.levelno <= logging.INFO else f"{record.levelname} "
        subjects = "".join(f" {name}={value}" for name, value in about.items())
        text = f"{time.astimezone():%H:%M:%S} {self._role}: {level}{record.getMessage()}{subjects}"
        return printable(f"{text}\n{trace}".rstrip())


def configure(role: str, log_format: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(role, log_format == "json"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("unoarena_server", "unoarena_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
