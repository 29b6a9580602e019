"""Finding tournaments, and describing them and their matches."""

from collections import defaultdict
from functools import lru_cache

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.luck import MILLION
from unoarena._core.states import UNFINISHED, TournamentState
from unoarena._core.text import printable, unknown
from unoarena.errors import NotFoundError
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    UNLISTED,
    Account,
    Bot,
    Entrant,
    Extension,
    Leg,
    Match,
    Player,
    Pool,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.tournaments.lifecycle import waits, wording
from unoarena_server.tournaments.spec import TournamentSpec

_parse = lru_cache(256)(TournamentSpec.from_json)


def spec_of(tournament: Tournament) -> TournamentSpec:
    return _parse(tournament.spec)


def can_be_joined(tournament: Tournament) -> bool:
    """Whether a bot can come in after the start, since no pairing rests on a result."""
    in_first_stage = tournament.kind == TournamentKind.TOURNAMENT and not tournament.stage
    return in_first_stage and spec_of(tournament).stages[0].format in ("round-robin", "gauntlet")


def lookup(session: Session, name: str) -> Tournament | None:
    name = printable(name.strip())
    exact = select(Tournament).where(Tournament.name == name)
    folded = select(Tournament).where(func.lower(Tournament.name) == func.lower(name))
    return session.scalar(exact) or session.scalar(folded)


def find(session: Session, name: str) -> Tournament:
    found = lookup(session, name)
    if found is None:
        listed = select(Tournament.name).where(Tournament.kind.not_in(UNLISTED))
        names = session.scalars(listed.order_by(Tournament.id.desc()).limit(2000))
        raise NotFoundError(unknown("tournament", name, names))
    return found


def find_played(session: Session, name: str) -> Tournament:
    """A tournament that can have results. A series' name stands for its latest run."""
    found = find(session, name)
    if found.kind != TournamentKind.SERIES:
        return found
    if not found.runs:
        raise NotFoundError(f"The series {found.name} has had no run yet.")
    return find(session, f"{found.name}/{found.runs}")


def to_record(
    session: Session,
    reader: Caller,
    tournament: Tournament,
    standings: tuple[records.Standing, ...] = (),
) -> records.Tournament:
    spec = spec_of(tournament)
    return records.Tournament(
        name=tournament.name,
        state=tournament.state,
        games=tournament.games,
        decisions=tournament.decisions,
        walkovers=tournament.walkovers,
        planned_games=tournament.planned_games,
        variants=spec.variants,
        seats=spec.seats,
        scoring=spec.scoring,
        target=spec.target,
        stage=spec.stages[tournament.stage].name if tournament.started_at else "",
        waiting_for=wording.waiting_for(waits.current_wait(session, tournament)),
        note=wording.note(tournament) or _entry_terms(session, reader, tournament),
        schedule=f"{spec.schedule} {spec.timezone}"
        if tournament.kind == TournamentKind.SERIES
        else "",
        next_run=tournament.due_at if tournament.state == TournamentState.SCHEDULED else None,
        started_at=tournament.started_at,
        finished_at=tournament.finished_at,
        standings=tuple(row for row in standings if not row.variant),
        variant_standings=tuple(row for row in standings if row.variant),
        latest_run=f"{tournament.name}/{tournament.runs}" if tournament.runs else "",
        ladder=spec.is_ladder,
        precision=spec.precision if spec.is_ladder else 0.0,
        ranking=spec.ranking,
    )


def _entry_terms(session: Session, reader: Caller, tournament: Tournament) -> str:
    """Until the start, the deadline, and the exceptions to it that the reader may know of."""
    spec, terms = spec_of(tournament), []
    if (tournament.started_at and not spec.is_ladder) or tournament.state not in UNFINISHED:
        return ""
    if spec.entry_deadline:
        terms.append(f"The entry deadline is {wording.local(spec.entry_deadline, spec.timezone)}.")
    extended = select(Account.name, Extension.until).join(Extension).order_by(Account.name)
    extended = extended.where(Extension.tournament_id == tournament.id)
    if not reader.at_least("organiser"):
        extended = extended.where(among(Account.id, reader.owners.values()))
    for name, until in session.execute(extended):
        terms.append(f"For {name} it is {wording.local(until, spec.timezone)}.")
    if spec.is_ladder:
        return " ".join(terms)
    query = select(Bot.name, Version.number).select_from(Entrant).join(Version).join(Bot)
    query = query.where(Entrant.tournament_id == tournament.id).order_by(Bot.name)
    if not reader.at_least("organiser"):
        query = query.where(among(Bot.owner_id, reader.owners.values()))
    if granted := [f"{bot}@{number}" for bot, number in session.execute(query)]:
        terms.append(f"Granted: {', '.join(granted)}.")
    return " ".join(terms)


def describe_matches(
    session: Session, tournament: Tournament, query: Select[Match]
) -> list[records.Match]:
    matches: list[Match] = list(session.scalars(query))
    legs = {
        leg.id: leg for leg in session.scalars(select(Leg).filter_by(tournament_id=tournament.id))
    }
    variants = pool_variants(session)
    players: dict[int, list[tuple[str, Player]]] = defaultdict(list)
    seated = select(Bot.name, Version.number, Player)
    seated = seated.select_from(Player).join(Version).join(Bot).order_by(Player.position)
    for bot, number, player in session.execute(
        seated.where(among(Player.match_id, [m.id for m in matches]))
    ):
        players[player.match_id].append((f"{bot}@{number}", player))
    stages = spec_of(tournament).stages
    return [
        records.Match(
            id=match.id,
            state=match.state,
            stage=stages[legs[match.leg_id].stage].name,
            leg=legs[match.leg_id].number,
            variant=variants[match.pool_id],
            bots=tuple(bot for bot, _ in players[match.id]),
            wins=tuple(each.wins for _, each in players[match.id]),
            games=match.played,
            walkovers=match.walkovers,
            planned_games=match.planned,
            counted=match.counted,
            absent=tuple(bot for bot, each in players[match.id] if each.absent),
            continued_in=match.continued_in or 0,
            measured_games=match.measured,
            luck=tuple(each.luck / MILLION for _, each in players[match.id] if match.measured),
        )
        for match in matches
    ]


def pool_variants(session: Session) -> dict[int, str]:
    return dict(session.execute(select(Pool.id, Pool.variant)).all())


def pools_of(session: Session, tournament: int) -> set[int]:
    return set(
        session.scalars(select(Match.pool_id).filter_by(tournament_id=tournament).distinct())
    )


def latest_leg(session: Session, tournament: int) -> Leg | None:
    legs = select(Leg).filter_by(tournament_id=tournament)
    return session.scalar(legs.order_by(Leg.id.desc()).limit(1))
