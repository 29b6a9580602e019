import runpy
import sys

import pytest

from tests.support.project import PROJECT, doc

SCRIPT = runpy.run_path(str(PROJECT / "scripts" / "command_reference.py"))


@pytest.mark.parametrize("columns", ["40", "200"])
def test_the_command_reference_is_current_on_any_terminal(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    assert doc("reference/commands") == SCRIPT["render"](), (
        "A command has changed. Run: .venv/bin/python scripts/command_reference.py"
    )


def test_check_refuses_a_stale_page_and_leaves_it_alone(tmp_path, monkeypatch):
    main, page = SCRIPT["main"], tmp_path / "commands.md"
    page.write_text("Old.")
    monkeypatch.setitem(main.__globals__, "PAGE", page)
    monkeypatch.setattr(sys, "argv", ["command_reference.py", "--check"])
    with pytest.raises(SystemExit, match=r"Run: .*command_reference\.py"):
        main()
    assert page.read_text() == "Old."
