"""The one exception that bad input raises."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the cause."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Puts the subject before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def printed(value: object, write: Callable[[object], str] = str) -> str:
    try:
        return write(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return "a number too long to print"


def quoted(value: object, width: int = 60) -> str:
    """A user's value as a message shows it: in quotes, and cut short if it is long."""
    text = printed(value)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def require_progress(progress: object, arguments: str) -> None:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of {arguments}, or None; got {quoted(progress)}")
