"""Terminal output in which users' text stays text. Rich loads on first use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

# A control character in a column name could otherwise move the cursor or retitle the window.
_VISIBLE = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}
# An override of the writing direction would show the digits after it in reverse.
_VISIBLE |= {code: f"\\u{code:04x}" for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}


def console(stderr: bool = False) -> Console:
    """A console that reads no markup or emoji codes in strings. Colour comes from `text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def text(value: object, style: str = "") -> Text:
    """`value` in a Rich style such as "bold green", with its control characters spelled out."""
    from rich.text import Text

    return Text(str(value).translate(_VISIBLE), style=style)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> Table:
    """Cells are any values, or styled `text`. A long cell wraps: it is never cut short."""
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(
        *(Column(text(header), overflow="fold") for header in headers),
        title=text(title, "bold") if title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
        show_edge=False,
    )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return grid


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """A bar on standard error, if that is a terminal. Without `total` it pulses.

    Yields `advance(amount, note="")`. The note follows the description.
    """
    if not sys.stderr.isatty():
        yield lambda amount, note="": None
        return

    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, TimeElapsedColumn(), console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title := description.translate(_VISIBLE), total=total)
        yield lambda amount, note="": bar.update(task, advance=amount, description=title + note)
