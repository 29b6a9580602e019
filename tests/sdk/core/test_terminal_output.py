import io

from unoarena._core.terminal.output import print_table


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_narrow_terminal_breaks_names_and_never_figures(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setattr("sys.stdout", screen := Terminal())
    row = ["ada-featherstonehaugh/a-bot-with-a-long-name@12", 1_234_567, "55.8%–68.0%"]
    print_table(["bot", ">games", ">95% interval"], [row])
    assert row[0] not in screen.getvalue()
    assert "1,234,567  55.8%–68.0%" in screen.getvalue()
