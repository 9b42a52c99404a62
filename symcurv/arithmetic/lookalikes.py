"""Text in data that would pass for arithmetic, but is more likely a date, a range or a code."""

import re
from collections.abc import Sequence
from math import gcd

_SIGNS = str.maketrans("−×·", "-**")
_NUMERAL = re.compile(
    r"(?:[0-9.]++\*)?10(?:\^|\*\*)[-+]?[0-9]+|(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
)
_BARE = re.compile(r"[-+/:()0]+")  # once each numeral is written 0
# 10-20 or 5+-2; 3/1/2024; 12:30; an accountant's negative (1.5).
_NOT_ARITHMETIC = re.compile(r"[0)+]-|0/0/0|0:0|^\(0\)$")
_YEAR, _MONTH = "(?:1[7-9]|2[01])[0-9]{2}", "(?:[1-9]|1[0-2])"
_DILUTION = "1/(?:..00|2048)$"
_DATE = re.compile(
    rf"(?!{_DILUTION}){_MONTH}/{_YEAR}|{_YEAR}/(?:{_MONTH}|[0-9]{{2}}(?<!00)|{_YEAR})"
    r"|0[0-9]+/[0-9]+|[0-9]+/0[0-9]+"  # no one pads a fraction with zeros
    r"|[0-9]{4,}(?:_[0-9]+)+|[0-9]+(?:_[0-9]{1,2}|_[0-9]{4})+"  # Python would drop the underscores
)
_JOINED = re.compile(r"[-−/:(_](?<![\neE]-)(?<!^-)")  # a column of plain decimals has no match
_PAIR = re.compile(r"([0-9]{1,2})/([0-9]{1,2})")


def first_lookalike(column: Sequence[object]) -> int | None:
    """The index of the first such entry, if there is one."""
    if not _JOINED.search("\n".join([entry for entry in column if isinstance(entry, str)])):
        return None
    texts = ["".join(entry.split()).translate(_SIGNS) if isinstance(entry, str) else "" for entry in column]
    for index, text in enumerate(texts):
        outline = _NUMERAL.sub("0", text)
        if _DATE.fullmatch(text) or (_BARE.fullmatch(outline) and _NOT_ARITHMETIC.search(outline)):
            return index
    return 0 if _is_calendar(texts) else None


def _is_calendar(texts: list[str]) -> bool:
    """3/1, 3/2, 3/3, ...: days in order. Fractions would be in lowest terms, or share a denominator."""
    pairs = [(int(pair[1]), int(pair[2])) for pair in map(_PAIR.fullmatch, texts) if pair]
    if len(pairs) < len(texts) or len(set(pairs)) < 3:
        return False
    if len({below for _, below in pairs}) == 1 or all(gcd(*pair) == 1 for pair in pairs):
        return False
    return any(
        days == sorted(days) and all(1 <= month <= 12 and 1 <= day <= 31 for month, day in days)
        for days in (pairs, [(month, day) for day, month in pairs])
    )
