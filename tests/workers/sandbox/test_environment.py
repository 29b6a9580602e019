import os
import venv

import pytest
import typing_extensions

from tests.support.sandboxes import finish, starter
from unoarena_workers.sandbox import probe


def test_a_module_that_stands_alone_comes_with_its_bytecode():
    if problem := probe(None):
        pytest.skip(problem)
    script = "import typing_extensions; print(os.path.exists(typing_extensions.__cached__))"
    with starter() as start:
        assert finish(start(script)) == f"{os.path.exists(typing_extensions.__cached__)}\n"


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
