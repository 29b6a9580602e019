import os
import shutil
import venv
from pathlib import Path

import pytest
import typing_extensions

from tests.support.sandboxes import finish, needs_sandbox, starter
from unoarena.errors import InvalidInputError
from unoarena_workers.sandbox import check_python, probe, process


def test_a_module_that_stands_alone_comes_with_its_bytecode():
    if problem := probe(None):
        pytest.skip(problem)
    script = "import typing_extensions; print(os.path.exists(typing_extensions.__spec__.cached))"
    with starter() as start:
        assert finish(start(script)) == f"{os.path.exists(typing_extensions.__spec__.cached)}\n"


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


@needs_sandbox
def test_an_operators_environment_is_refused_until_it_has_what_an_upload_imports(tmp_path, caplog):
    venv.create(tmp_path / "env", symlinks=True)
    python, ours = tmp_path / "env/bin/python", Path(typing_extensions.__file__).parent
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    for name in ("grpc", "google"):
        shutil.copytree(ours / name, packages / name)
    with pytest.raises(
        InvalidInputError, match=r"lacks platformdirs\).* install 'platformdirs>=4'$"
    ):
        check_python(python)
    shutil.copytree(ours / "platformdirs", packages / "platformdirs")
    with pytest.raises(InvalidInputError, match="No module named 'typing_extensions'"):
        check_python(python)
    shutil.copy(typing_extensions.__file__, packages)
    assert check_python(python)
    assert "has no NumPy" in caplog.text


@needs_sandbox
def test_a_sandbox_starts_under_a_python_without_memfd_create_as_condas_is(tmp_path, monkeypatch):
    launcher = tmp_path / "launcher.py"
    source = process._LAUNCHER.read_text()
    launcher.write_text(f"import os; vars(os).pop('memfd_create', None)\n{source}")
    monkeypatch.setattr(process, "_LAUNCHER", launcher)
    assert probe() is None
