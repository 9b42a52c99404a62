"""Users' text stays text in the terminal, in plots and in HTML."""

from xml.etree import ElementTree

import pytest
import sympy

from symcurv.reports import plots, terminal
from symcurv.reports.mathml import mathml
from symcurv.reports.page import write_page

NAMES = ["<script>alert(1)</script>", "a&lt;b", "x</mi><b>", "[bold]x[/oops] :smile:", r"$\frac{$ \$", "温度"]


@pytest.mark.parametrize("name", NAMES)
def test_terminal_reads_no_markup(name, capsys):
    terminal.console().print(name)
    terminal.console().print(terminal.table([name], [[name]]))
    assert capsys.readouterr().out.count(name) == 3


def test_terminal_spells_out_control_characters(capsys):
    terminal.console().print(terminal.table(["name"], [["a\x1b[2Jb\u202e"]]))
    assert r"a\x1b[2Jb\u202e" in capsys.readouterr().out


@pytest.mark.parametrize("name", NAMES)
def test_mathml_holds_names_as_text(name):
    for value in (sympy.Symbol(name), sympy.Dummy(name), sympy.Function(name)(1), name):
        assert name in "".join(ElementTree.fromstring(mathml(value)).itertext())


def test_page_escapes_its_values(tmp_path):
    write_page(tmp_path / "page.html", "page.jinja", title=NAMES[0])
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page


@pytest.mark.parametrize("name", [*NAMES, "_hidden"])
def test_plot_labels_are_not_mathtext(name):
    canvas, (axes,) = plots.figure()
    axes.plot([0, 1], label=plots.literal(name))
    assert len(axes.legend().get_texts()) == 1
    assert plots.render(canvas).startswith(b"\x89PNG")
