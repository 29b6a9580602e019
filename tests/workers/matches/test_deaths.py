import pytest

from unoarena._core.hosted_output import CANNOT_LOAD, REFUSED, STARTED
from unoarena_workers.matches.deaths import Blame, Witness


@pytest.mark.parametrize(
    ("output", "reason", "blame", "sentence"),
    [
        ("No module named 'grpc'\n", "exited with code 1", Blame.ARENA, "before the bot's code"),
        (f"{STARTED}bye\n", "exited with code 3", Blame.BOT, "code 3. Its last output was: bye"),
        (f"{STARTED}{CANNOT_LOAD}It has no bot.\n", "exited with code 1", Blame.BOT, "It has no"),
        (f"{STARTED}{REFUSED}No token.\n", "exited with code 1", Blame.UNCLEAR, "No token."),
        (STARTED, "was killed by SIGKILL", Blame.UNCLEAR, "SIGKILL"),
        (STARTED, "was killed by SIGSEGV", Blame.BOT, "SIGSEGV"),
    ],
)
def test_whose_fault_an_exit_is(output, reason, blame, sentence):
    witness = Witness()
    assert "<unoarena:" not in witness.read(output)
    death = witness.death(reason)
    assert death.blame is blame
    assert sentence in death.sentence
