import venv

import pytest

from tests.support.sandboxes import finish, starter
from unoarena_workers.sandbox import probe


@pytest.mark.parametrize("bare", [False, True], ids=["default", "operator's"])
def test_source_that_is_not_utf_8_can_be_read_in_any_environment(bare, tmp_path):
    if problem := probe(None):
        pytest.skip(problem)
    if bare:
        venv.create(tmp_path / "env", symlinks=True)
    script = """
        from unoarena._core.text import decode
        print(ascii(decode(b"mark = 'Zo" + bytes([0xEB]) + b"'").text))
    """
    with starter() as start:
        said = finish(start(script, python=tmp_path / "env/bin/python" if bare else None))
    assert said.strip() == ascii("mark = 'Zoë'")
