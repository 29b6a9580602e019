"""The settings of variants with any mix of house rules and new cards."""

from hypothesis import strategies as st

from unoarena.rules import VARIANTS
from unoarena.rules._house_rules import HOUSE_RULES

WHO = st.sampled_from(["next", "previous", "chosen", "others", "self"])
SIDE_EFFECTS = (
    st.builds("draw {} {}".format, WHO, st.integers(1, 3))
    | st.builds("draw-until-color {}".format, WHO)
    | st.sampled_from(["reverse", "swap-hands", "pass-hands", "discard-color"])
)
LAST = ["skip", "play-again", "penalty 1", "demand 1 2 7 or-draw 2"]


def new_card(last):
    effects = st.builds(
        list.__add__,
        st.lists(SIDE_EFFECTS, max_size=2, unique=True),
        st.lists(st.sampled_from(last), max_size=1),
    )
    return st.fixed_dictionaries(
        {"count": st.integers(1, 4), "points": st.integers(0, 250), "effects": effects}
    )


SETTINGS = st.fixed_dictionaries(
    {
        "base": st.sampled_from(VARIANTS),
        "hand_size": st.integers(1, 9),
        "opening": st.sampled_from(["classic", "number"]),
        "house_rules": st.lists(st.sampled_from(list(HOUSE_RULES))),
        "cards": st.fixed_dictionaries(
            {"new": new_card(LAST), "wild-new": new_card([*LAST, "challengeable-penalty 3"])},
            optional={
                "7": new_card(LAST),
                "box": st.just({"count": 1, "effects": ["flip-item"]}),
                **dict.fromkeys([*"345689", "red-1", "wild-triforce"], st.integers(0, 2)),
            },
        ),
    }
)
