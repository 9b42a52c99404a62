"""Standard output and error for a command: neither their encoding nor a reader that leaves can stop it."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from symcurv.errors import InputError

_READER_LEFT = (errno.EPIPE, errno.EINVAL)  # Windows gives the second


class _Outlasting:
    """Discards what follows a closed pipe, so that files are still written and the exit status is true."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            with open(os.devnull, "wb") as nowhere:  # or Python's own flush at exit would fail again
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if error.errno not in _READER_LEFT:
                raise InputError(f"cannot write the output: {error.strerror}") from None


@contextmanager
def command_streams() -> Iterator[None]:
    """A character that the encoding lacks is written as an escape."""
    with ExitStack() as stack:
        for stream, redirect in (sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr):
            if stream is None:  # closed before Python started
                stream = stack.enter_context(open(os.devnull, "w"))
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
            outlasting: Any = _Outlasting(stream)
            stack.enter_context(redirect(outlasting))
            stack.callback(outlasting.flush)
        yield
