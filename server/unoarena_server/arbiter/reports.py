"""Telling a worker what has happened in its match."""

from unoarena_server.arbiter.state import LiveMatch
from unoarena_server.internal.v1 import referee_pb2 as pb


def take_report(match: LiveMatch) -> pb.Report | None:
    """The games that follow on from the last report, and any other news.

    A game waits for all that were dealt before it, so that what a crash voids does not
    depend on how long games took, and so on who was winning.
    """
    if match.ending == pb.ENDING_FINISHED:
        missing = [player.position for player in match.players if player.gone]
    else:
        missing = [player.position for player in match.players if not player.presence.live()]
    just_gathered = match.gathered and not match.told_gathered
    away = [player.away for player in match.players]
    news = match.ending or missing or just_gathered or sum(away) > match.told_away
    if not (news or match.reported + 1 in match.results):
        return None
    match.told_gathered, match.told_away = match.gathered, sum(away)
    report = pb.Report(match=match.id, lease=match.lease, first=match.reported + 1)
    report.gathered = match.gathered
    count = len(match.players)
    decisions, seconds, slowest = [0] * count, [0.0] * count, [0.0] * count
    while match.reported + 1 in match.results:
        match.reported += 1
        result = match.results.pop(match.reported)
        report.logs.append(result.log)
        report.winners.append(result.winner)
        if result.strikes:
            report.strikes.extend(result.strikes)
        for position, made, taken, longest in result.times:
            decisions[position] += made
            seconds[position] += taken
            slowest[position] = max(slowest[position], longest)
    report.decisions.extend(decisions)
    report.seconds.extend(seconds)
    report.slowest.extend(slowest)
    report.missing.extend(missing)
    if any(away):
        report.away.extend(away)
    report.ending = pb.Ending.ValueType(match.ending)
    return report
