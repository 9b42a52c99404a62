"""Reading files within the size limit, and writing them whole or not at all."""

import os
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from symcurv import limits
from symcurv.errors import InputError


def name_of(source: Path | BinaryIO) -> str:
    name = getattr(source, "name", "the stream")
    return str(source) if isinstance(source, Path) else "standard input" if name == "<stdin>" else str(name)


def read_bytes(source: Path | BinaryIO) -> bytes:
    path = name_of(source)
    too_large = InputError(f"{path} is larger than the limit of {limits.FILE_BYTES // 2**20:,} MiB")
    try:
        if isinstance(source, Path) and source.stat().st_size > limits.FILE_BYTES:
            raise too_large
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            content = file.read(limits.FILE_BYTES + 1)  # a pipe has no size to ask for
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limits.FILE_BYTES:
        raise too_large
    return content


def check_output(path: Path, inputs: Mapping[str, Path | None] = {}) -> None:
    """Refuses a path at which writing would fail, or destroy something. `inputs` are keyed by their roles."""
    target = Path(os.path.realpath(path))
    for role, other in inputs.items():
        if other is not None and _same_file(target, other):
            raise InputError(f"cannot write {path}: it would overwrite {role}")
    if os.path.lexists(target) or os.path.exists(path):  # /dev/stdout may lead to a pipe, which has no name
        if not os.path.isfile(target):
            raise InputError(f"cannot write {path}: it is not a regular file")
        if _is_open(target):
            raise InputError(
                f"cannot write {path}: this command's input or output is redirected to that file"
            )
        if not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
    folder = next(filter(os.path.lexists, target.parents))
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"cannot write {path}: {folder} is not a folder that you can write to")


def write_whole(path: Path, content: str | bytes) -> None:
    """Write beside `path` and rename, so that an interruption leaves the old file or the new one."""
    check_output(path)
    target = Path(os.path.realpath(path))
    draft = target.parent / f".symcurv-{os.getpid()}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def _is_open(file: Path) -> bool:
    """Whether this process holds it, as after `>> log`. Replacing it would lose what it has and will get."""
    for descriptor in map(int, os.listdir("/dev/fd")) if os.path.isdir("/dev/fd") else range(3):
        with suppress(OSError):  # the listing's own descriptor is closed by now
            if os.path.samestat(os.fstat(descriptor), file.stat()):
                return True
    return False
