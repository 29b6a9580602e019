import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unoarena.errors import InvalidInputError
from unoarena_server.validation.names import account_name, check_name


@pytest.mark.parametrize(
    ("text", "account"),
    [
        ("Ada", "ada"),
        ("ada_l.2", "ada_l.2"),
        (" Zoe\u0308  Müller ", "zoë-müller"),
        ("Müller, Zoë", "müller-zoë"),
        ("Seán O’Neil Jr.", "seán-oneil-jr"),
        ("李 小龙", "李-小龙"),
        ("प्रिया शर्मा", "प्रिया-शर्मा"),
        ("ＡＤＡ", "ada"),
        ("=ada/x@1", "ada-x-1"),
        ("x" * 100, "x" * 64),
    ],
)
def test_an_account_is_named_after_a_login_or_a_full_name(text, account):
    assert account_name(text) == account


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text(max_size=90))
def test_an_account_name_is_valid_and_gives_itself(text):
    account = account_name(f"{text}a")
    assert check_name(account, "account") == account_name(account) == account


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "is empty"),
        ("a b", "cannot contain ' '"),
        ("a/b", "cannot contain '/'"),
        ("a\x1b[2J", r"cannot contain '\\x1b'"),
        ("..", "must start with a letter"),
        ("x" * 65, "the limit is 64"),
    ],
)
def test_a_bad_name_is_explained(text, message):
    with pytest.raises(InvalidInputError, match=message):
        check_name(text, "bot")


def test_a_group_may_have_spaces():
    assert check_name(" Class  7B ", "group") == "class 7b"
