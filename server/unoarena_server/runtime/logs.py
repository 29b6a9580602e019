"""Log lines, as text or JSON. Pass `tournament`, `match` or `bot` in `extra` to carry them."""

import json
import logging
import sys
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from types import TracebackType

from unoarena._core.text import printable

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
            return json.dumps(line | ({"exception": trace} if trace else {}), default=str)
        level = "" if record.levelno <= logging.INFO else f"{record.levelname} "
        subjects = "".join(f" {name}={value}" for name, value in about.items())
        text = f"{time.astimezone():%H:%M:%S} {self._role}: {level}{record.getMessage()}{subjects}"
        return printable(f"{text}\n{trace}".rstrip())


class _FirstComplaint(logging.Handler):
    report: Callable[[str], None] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        report, self.report = self.report, None
        if report:
            cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
            report(printable(" ".join(f"{record.getMessage()}{cause}".split()), 1000))


_first_complaint = _FirstComplaint(logging.WARNING)


def on_first_complaint(report: Callable[[str], None] | None) -> None:
    """Have the next warning or error also given to `report`, as one line."""
    _first_complaint.report = report


def configure(role: str, log_format: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(role, log_format == "json"))
    logging.basicConfig(handlers=[handler, _first_complaint], level=logging.WARNING, force=True)
    for package in ("unoarena_server", "unoarena_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
    # Python would print these bare, and a reader of JSON lines would drop them.
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda it: _log_uncaught(it.exc_type, it.exc_value, it.exc_traceback)


def _log_uncaught(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    if error and not issubclass(kind, SystemExit):
        logging.getLogger(__name__).critical("Uncaught exception", exc_info=(kind, error, trace))
