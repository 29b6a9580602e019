"""On the `hosted` queue: examining one upload for `unoarena similarity`."""

import hashlib
import json
import threading
import time
from contextlib import suppress
from typing import Any, Self

from celery import shared_task

from unoarena._core.programs.languages import PYTHON
from unoarena._core.similarity.fingerprints import Code
from unoarena._core.uploads import archive
from unoarena._core.uploads.layout import Place, find_in_upload
from unoarena.errors import InvalidInputError, UnavailableError
from unoarena_server.runtime.times import TIMES
from unoarena_server.similarity import examinations, subjects
from unoarena_server.similarity.examinations import Result
from unoarena_server.store.database import Database
from unoarena_server.store.models import Examination, Upload, Version
from unoarena_workers.broker import Broker, Task
from unoarena_workers.sandbox import Sandbox
from unoarena_workers.sandbox.building import build
from unoarena_workers.sandbox.examining import Examiner
from unoarena_workers.tasks.base import ArenaTask
from unoarena_workers.worker import Worker

_LOOK_EVERY = 0.25


class _ExaminationTask(ArenaTask):
    def tournament(self, arguments: tuple[Any, ...]) -> None:
        return None


@shared_task(name=Task.EXAMINE_UPLOAD.value, base=_ExaminationTask, bind=True)
def examine_upload(task: ArenaTask, examination: int) -> str:
    """Fingerprint its code, put the fixed positions to it, and store both."""
    worker = task.worker
    with worker.database.write() as session:
        attempt = examinations.take(session, examination)
    if attempt is None:
        return "there was nothing to do"
    with _Lease(worker, examination, attempt) as lease:
        result = _examine(worker, examination, lease)
    with worker.database.write() as session:
        if lease.called_off or result is None:
            examinations.give_back(session, examination, attempt)
            return "called off"
        examinations.finish(session, examination, attempt, result)
    send_examinations(worker.database, worker.broker)
    return result.problem or "examined"


def send_examinations(database: Database, broker: Broker) -> None:
    """The next that wait, and any that were lost."""
    with database.read() as session:
        if not examinations.any_open(session):
            return
    with database.write() as session:
        chosen = examinations.hand_out(session)
    for examination, queue in chosen:
        broker.send(Task.EXAMINE_UPLOAD, examination, queue=queue)


class _Lease:
    """It is renewed while it is entered. If it is lost or the worker stops, so does the sandbox."""

    def __init__(self, worker: Worker, examination: int, attempt: int) -> None:
        self.called_off = False
        self._worker = worker
        self._key = examination, attempt
        self._sandbox: Sandbox | None = None
        self._over = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="examination", daemon=True)

    def watch(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def __enter__(self) -> Self:
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._keeper.join()

    def _keep(self) -> None:
        renewed = time.monotonic()
        while not self._over.wait(_LOOK_EVERY):
            self.called_off |= self._worker.stopping.is_set()
            if time.monotonic() - renewed > TIMES.lease / 4:
                renewed = time.monotonic()
                with suppress(UnavailableError), self._worker.database.write() as session:
                    self.called_off |= not examinations.renew(session, *self._key)
            if self.called_off and self._sandbox:
                self._sandbox.stop()


def _examine(worker: Worker, examination: int, lease: _Lease) -> Result | None:
    """None if its upload has just been removed."""
    with worker.database.read() as session:
        if (row := session.get(Examination, examination)) is None:
            return None
        setting = subjects.Setting.from_json(row.setting)
        table = [examination, setting.seats, setting.scoring, setting.target]
        plan = [json.dumps(table), *(each.definition for each in setting.variants(session))]
        version = session.get_one(Version, row.upload_id) if row.upload_id else None
        files = session.get_one(Upload, version.id).archive if version else row.handout
    examiner = Examiner(lease.watch)
    if row.subject == subjects.STARTERS:
        code, problem = _read(examiner, None)
        return Result(code=code, problem=problem)
    if files is None:
        answers, failure = examiner.ask(
            subjects.reference_archive(row.subject), Place(""), plan, None
        )
        return Result(answers=answers, problem=failure and f"It {failure}.")
    contents = archive.read(files, archive.LARGEST)
    hashes = sorted(hashlib.sha256(each).digest() for each in contents.values())
    code, unread = _read(examiner, files)
    try:
        is_python = version is not None and version.language in (None, PYTHON)
        place = Place("") if is_python else find_in_upload(contents)
    except InvalidInputError:
        answers, unasked = b"", "It is not one bot."
    else:
        answers, unasked = _ask(worker, examiner, version, files, place, plan)
    digest = hashlib.sha256(b"".join(hashes)).hexdigest()
    return Result(digest, code, answers, f"{unread} {unasked}".strip())


def _read(examiner: Examiner, files: bytes | None) -> tuple[Code | None, str]:
    data, failure = examiner.read(files)
    if failure:
        return None, f"Its code is not compared, since the reading {failure}."
    code: Code = json.loads(data)
    if count := code["left_out"]:
        return code, f"Its code is past the limits, so {count:,} of its files went unread."
    return code, "" if code["files"] else "It has no source in a language that the arena reads."


def _ask(
    worker: Worker,
    examiner: Examiner,
    version: Version | None,
    files: bytes,
    place: Place,
    plan: list[str],
) -> tuple[bytes, str]:
    hosting = worker.hosting
    offer, needs = hosting.offer(), (version and version.needs) or ""
    if offer and not offer.can_run(needs.split(), ()):
        return b"", "No worker has its language or its packages."
    if place.program and place.program.build:
        built = hosting.already_built(version.id) if version else None
        if built is None:
            done = build(files, place, hosting.python, TIMES.build, on_start=examiner.on_start)
            if done.failure:
                return b"", f"Its build {done.failure}."
            built = done.result
        files = built
    answers, failure = examiner.ask(files, place, plan, hosting.python)
    return answers, failure and f"It {failure}."
