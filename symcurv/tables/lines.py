"""A data file's text, by lines. A million lines as separate strings would cost more than parsing them."""

import io
from collections.abc import Iterator

import numpy as np

from symcurv.errors import InputError, quoted


class Lines:
    """They are counted from 1, and each ends in a line feed."""

    def __init__(self, text: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._content = (text if text.endswith("\n") else text + "\n").encode(errors="replace")
        self._ends = np.flatnonzero(np.frombuffer(self._content, np.uint8) == ord("\n"))

    def __len__(self) -> int:
        return len(self._ends)

    def _start(self, row: int) -> int:
        return int(self._ends[min(row - 1, len(self)) - 1]) + 1 if row > 1 else 0

    def text(self, first: int, count: int = 1) -> str:
        return self._content[self._start(first) : self._start(first + count)].decode()

    def each(self, first: int = 1) -> Iterator[str]:
        stream = io.BytesIO(self._content)
        stream.seek(self._start(first))
        return map(bytes.decode, stream)


def decoded(content: bytes, encoding: str | None) -> str:
    try:
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (LookupError, TypeError):
        raise InputError(f"{quoted(encoding)} is not the name of an encoding, such as cp1252") from None
    except ValueError:
        raise InputError(
            f"this is not {encoding or 'UTF-8'} text. Save it as UTF-8, or give its --encoding, such as "
            "cp1252 or utf-16"
        ) from None
