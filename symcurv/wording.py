"""Lists and counts in sentences."""

from collections.abc import Iterable, Sequence


def spoken(items: Sequence[object], most: int = 6) -> str:
    """a, b and c."""
    *first, last = map(
        str, items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    )
    return f"{', '.join(first)} and {last}" if first else last


def listed(items: Iterable[object], most: int = 8) -> str:
    """a, b, c and 5 more."""
    items = list(items)
    return ", ".join(map(str, items[:most])) + f" and {len(items) - most:,} more" * (len(items) > most)


def rows_in_words(rows: Sequence[int]) -> str:
    """A file's rows. `rows_named` is for a problem's, which are counted from 0."""
    return f"row{'s' * (len(rows) > 1)} {listed(rows)}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def rows_named(rows: Sequence[int]) -> str:
    shown = f"row {rows[0]}" if len(rows) == 1 else f"rows {spoken(rows[:3])}"
    return f"{shown} (from 0)" + (f" and {len(rows) - 3:,} more" if len(rows) > 3 else "")
