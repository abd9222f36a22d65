"""Writing files so that a crash or a full disk never leaves half of one."""

import os
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4


def write_whole(file: Path, content: str | bytes | Callable[[Path], object]) -> None:
    """Readers see the file's old content or all of the new. Large `content` may be a function that writes it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    aside = file.with_name(f".partial-{uuid4().hex}")
    try:
        if callable(content):
            content(aside)
        else:
            aside.write_bytes(content.encode() if isinstance(content, str) else content)
        move(aside, file)
    finally:
        aside.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    # Some file systems report a full disk only on syncing.
    with source.open("rb+") as file:
        os.fsync(file.fileno())
    source.replace(target)
