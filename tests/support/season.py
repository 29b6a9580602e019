"""A past with everything that is awkward to show: long names, groups, walkovers, four seats."""

from sqlalchemy import select

from tests.support.office import DAY, Office
from unoarena_server.store.models import Match, Player, Strike, Version
from unoarena_server.tournaments.lifecycle import control, corrections

AUTHOR = "alexandra-konstantinopoulou-whitmore"
TWINS = [f"{AUTHOR}/monte-carlo-tree-search-{ending}" for ending in ("wide", "deep")]
LONGEST = f"{'w' * 64}/{'m' * 64}"
BOTS = [*TWINS, LONGEST, "ada/sly", "bo/bold", "李小龍/截拳道の達人", "cy/away", "dee/cheat"]
GROUPS_AND_FINALS = [
    {"name": "groups", "format": "round-robin", "groups": 2, "advance": 4, "seeding": "listed"},
    {"name": "finals", "format": "knockout"},
]


def strike(office, match, position, game=1, forfeit=False):
    with office.database.write() as session:
        player = session.get_one(Player, (match, position))
        player.strikes += 1
        player.forfeits += forfeit
        session.get_one(Version, player.version_id).strikes += 1
        where = {"match_id": match, "game": game, "seat": 0, "move": 3}
        what = {"reason": "late", "seconds": 1.2, "detail": "", "forfeit": forfeit}
        session.add(Strike(version_id=player.version_id, **where, **what))


def play_season(database):
    """Returns the addresses of a page of each kind."""
    office = Office(database)
    office.now -= 5 * DAY
    office.add(*BOTS)
    office.upload("ada/sly")
    with database.read() as session:
        trial = session.scalar(select(Match.id))
    for game in range(1, 8):
        strike(office, trial, 0, game, forfeit=game == 7)
    strike(office, trial, 1, 2)

    cup = {
        "stages": GROUPS_AND_FINALS,
        "yardsticks": ["random"],
        "variants": ["zelda", "wilderness"],
    }
    office.finish(office.create(BOTS, **cup), absent="cy/away@1")
    office.do(corrections.disqualify, "cup", "dee/cheat", "")
    office.show("cup")
    duels = office.create(BOTS, name="duels", format="knockout", seeding="listed")
    office.finish(duels, absent="cy/away@1")
    fours = f"four-seats-{'w' * 50}"
    office.create([*BOTS, "greedy"], name=fours, format="knockout", seats=4, seeding="listed")
    office.finish(fours, absent="cy/away@1")
    short = next(match.id for match in office.matches(fours) if match.walkovers)

    office.create(TWINS, name="nightly", schedule="0 2 * * *")
    office.start("nightly", office.now + DAY)
    office.finish("nightly/1")
    office.start("nightly", office.now + 2 * DAY)
    office.commit(office.lease("nightly/2"))
    office.start("nightly", office.now + 3 * DAY)
    office.now += 5 * DAY
    office.create(TWINS, name="exam", starts_at=(office.now + DAY).isoformat())
    office.connect_all()
    office.start(office.create([*TWINS, "greedy"], name="ladder", format="ladder"))
    office.play_leg("ladder")
    office.do(control.pause, "ladder")
    office.show("ladder")
    office.ratings()
    tabs = ("", "?groups=1", "/head-to-head", "/bracket", "/matches")
    return [
        *("/", "/tournaments", "/tournaments/nightly", "/tournaments/exam", "/tournaments/ladder"),
        *(f"/tournaments/cup{tab}" for tab in tabs),
        f"/tournaments/{fours}/bracket",
        *("/tournaments/duels/bracket", f"/matches/{trial}", f"/matches/{short}"),
        *("/bots", "/bots/ada/sly", f"/bots/{LONGEST}", "/matches?bot=ada/sly&only=rated"),
        *("/leaderboards", "/variants", "/variants/zelda"),
    ]
