"""A tournament's similarity report. It is worked out when asked for, from stored examinations."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.similarity.fingerprints import Code
from unoarena._core.similarity.handouts import check_handouts
from unoarena._core.similarity.positions import NO_ANSWER
from unoarena.errors import ConflictError, LimitError
from unoarena_server.runtime import queues
from unoarena_server.runtime.settings import Queue
from unoarena_server.similarity import examinations, subjects
from unoarena_server.similarity.code import Source
from unoarena_server.similarity.examinations import Result
from unoarena_server.similarity.findings import Entry, Findings
from unoarena_server.similarity.plain_rules import plain_answers
from unoarena_server.similarity.play import Answers
from unoarena_server.similarity.subjects import Setting
from unoarena_server.store.database import Database
from unoarena_server.store.models import IS_ENTERED, Bot, Entrant, Tournament, Upload, Version
from unoarena_server.tournaments.lifecycle import lookup

MOST_UPLOADS = 1000

CAUTION = (
    "This is evidence, and decides nothing. Honest authors can arrive at the same idea, so read "
    "the code and talk to them before you judge."
)
_CONNECTED = "It played from its author's machine, so the arena has no code to read or run."
_REMOVED = "Its upload has been removed."
_ALL_GIVEN = "It holds nothing but starter or hand-out code."
_NOT_A_BOT = "It does not play as a bot, so only its code is discounted."
_NO_WORKER = "a worker that can run uploads. Ask the operator to start one."
_NO_CODE: Code = {"files": [], "left_out": 0}


def check(
    database: Database, name: str, handed_out: Sequence[bytes] = (), *, retry: bool = False
) -> records.Similarity:
    """Queue the examinations that are missing. The report has its lists once none is."""
    check_handouts(handed_out)
    with database.read() as session:
        tournament = lookup.find_played(session, name)
        uploads, remarks = _entrants(session, tournament)
        setting = Setting.of(lookup.spec_of(tournament))
        given = {subjects.of_handout(each): each for each in handed_out}
        wanted: dict[str, int | bytes | None] = {}
        if uploads:
            wanted |= dict.fromkeys(subjects.REFERENCES) | given
            wanted |= {subjects.of_upload(version): version for version in uploads.values()}
        stored = setting.to_json()
        states = examinations.states(session, stored, wanted)
        is_attended = queues.is_attended(session, Queue.HOSTED)
    if retry or len(states) < len(wanted):
        with database.write() as session:
            if retry:
                examinations.forget_failed(session, stored, wanted)
            examinations.ask_for(session, stored, wanted)
            states = examinations.states(session, stored, wanted)
    report = records.Similarity(
        tournament=tournament.name,
        uploads=len(uploads),
        examined=sum(states.get(subjects.of_upload(each), False) for each in uploads.values()),
        done=sum(states.values()) == len(wanted),
        caution=CAUTION,
        remarks=tuple(remarks),
    )
    if not report.done:
        return replace(report, waiting_for="" if is_attended else _NO_WORKER)
    if not uploads:
        return report
    with database.read() as session:
        results = examinations.results(session, stored, wanted)
        variants = setting.variants(session)
    if len(results) < len(wanted):
        # One was removed just now, and the next call allows for that.
        return replace(report, done=False)
    plain = plain_answers(tuple(variants), setting.seats, setting.scoring, setting.target)
    found = {label: results[subjects.of_upload(version)] for label, version in uploads.items()}
    return _with_findings(report, found, results, list(given), plain)


def _with_findings(
    report: records.Similarity,
    uploads: dict[str, Result],
    results: dict[str, Result],
    handed_out: list[str],
    plain: Answers,
) -> records.Similarity:
    """`uploads` are by name, and `results` by subject."""
    house = {bot: results[bot] for bot in subjects.HOUSE}
    findings = Findings(
        [_entry(name, result) for name, result in uploads.items()],
        _given(results, handed_out),
        {bot: result.answers for bot, result in house.items()},
        plain,
    )
    texts = [(name, _ALL_GIVEN) for name in findings.all_given()]
    texts += [(name, _gaps(result, plain.shape[1])) for name, result in (uploads | house).items()]
    for number, subject in enumerate(handed_out, 1):
        texts.append((f"hand-out {number}", "" if results[subject].answers else _NOT_A_BOT))
    remarks = (records.SimilarityRemark(version=name, text=text) for name, text in texts if text)
    pairs = findings.pairs()
    return replace(
        report,
        identical=tuple(findings.identical()),
        pairs=tuple(pairs),
        cut_short=findings.cut_short,
        like_house_bots=tuple(findings.like_house_bots()),
        usual_agreement=findings.usual_agreement(),
        remarks=(*report.remarks, *remarks),
    )


def _entrants(
    session: Session, tournament: Tournament
) -> tuple[dict[str, int], list[records.SimilarityRemark]]:
    """The uploads' versions by name, and why the other authors' bots are not compared."""
    if not tournament.started_at:
        raise ConflictError(
            f"{tournament.name} has not started, so it has no entrants to compare. "
            "Ask again once it has, or name another tournament."
        )
    query = select(Bot.name, Version.number, Version.id, Version.hosted, Upload.version_id)
    query = query.select_from(Entrant).join(Version).join(Bot).outerjoin(Upload)
    query = query.where(Entrant.tournament_id == tournament.id, IS_ENTERED)
    uploads, remarks = {}, []
    for bot, number, version, hosted, kept in session.execute(
        query.where(Bot.owner_id.is_not(None)).order_by(Bot.name, Version.id)
    ):
        if kept:
            uploads[f"{bot}@{number}"] = version
        else:
            text = _REMOVED if hosted else _CONNECTED
            remarks.append(records.SimilarityRemark(version=f"{bot}@{number}", text=text))
    if len(uploads) > MOST_UPLOADS:
        raise LimitError(
            f"{tournament.name} has {len(uploads):,} uploads, and a report compares "
            f"{MOST_UPLOADS:,} at most. Name a smaller tournament, such as one group's."
        )
    return uploads, remarks


def _entry(name: str, result: Result) -> Entry:
    return Entry(name, result.digest, Source(result.code or _NO_CODE), result.answers)


def _given(results: dict[str, Result], handed_out: list[str]) -> list[Entry]:
    """Without this code discounted, the report would accuse whoever had used it."""
    for subject in (subjects.STARTERS, *handed_out):
        result = results[subject]
        if not result.code or result.code["left_out"]:
            what = "the starters" if subject == subjects.STARTERS else "a hand-out"
            raise ConflictError(
                f"The arena could not read {what}. {result.problem} "
                "Try again with --retry, or give a smaller hand-out."
            )
    return [_entry(x, results[x]) for x in (subjects.STARTERS, *subjects.SAMPLES, *handed_out)]


def _gaps(result: Result, asked: int) -> str:
    answered = len(result.answers) - result.answers.count(NO_ANSWER)
    count = f"It answered {answered:,} of the {asked:,} positions."
    return " ".join(filter(None, [count if answered < 0.9 * asked else "", result.problem]))
