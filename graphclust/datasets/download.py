"""Fetches the catalogue's commit-pinned files, checked by SHA-256."""

import csv
import hashlib
import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

from graphclust.atomic import write_whole
from graphclust.cache import cache_folder
from graphclust.errors import DownloadError

UPSTREAM = "https://raw.githubusercontent.com"
CONNECT_SECONDS, READ_SECONDS = 4, 30
RETRIES, BACKOFF_SECONDS, LONGEST_WAIT_SECONDS = 4, 0.5, 120


@cache
def pinned_files(dataset: str) -> dict[str, str]:
    """Each of a dataset's files, as `owner/repository/commit/path`, with its SHA-256."""
    with Path(__file__).with_name("files.csv").open(encoding="utf-8") as table:
        return {row["path"]: row["sha256"] for row in csv.DictReader(table) if row["dataset"] == dataset}


def fetch(dataset: str) -> dict[str, Path]:
    """Verified local copies of a dataset's files, by file name."""
    return {Path(path).name: _fetch_file(path, sha256) for path, sha256 in pinned_files(dataset).items()}


def _fetch_file(path: str, sha256: str) -> Path:
    source = os.environ.get("GRAPHCLUST_MIRROR") or UPSTREAM
    if not source.startswith(("http://", "https://")):
        file = Path(source).expanduser() / path
        if not file.is_file():
            raise DownloadError(f"GRAPHCLUST_MIRROR has no file {file}. Add it, or unset the variable to download.")
        if _sha256(file.read_bytes()) != sha256:
            raise DownloadError(f"{file} does not have the pinned SHA-256 {sha256}.")
        return file
    url, target = f"{source.rstrip('/')}/{quote(path)}", cache_folder() / path
    if not (target.is_file() and _sha256(target.read_bytes()) == sha256):
        target.parent.mkdir(parents=True, exist_ok=True)  # for a copy saved by hand, too
        try:
            content = _download(url)
        except (OSError, ValueError) as error:  # requests raises both kinds
            cause = re.sub(r"//[^/\s]*@", "//", f"{type(error).__name__}: {error}")  # a proxy's URL may hold a password
            raise DownloadError(
                f"Could not download {url} ({cause}). Either set GRAPHCLUST_MIRROR to a folder or "
                f"URL that holds it, or save it yourself as {target} (GRAPHCLUST_CACHE moves that cache)."
            ) from None
        if _sha256(content) != sha256:
            page = re.match(rb"\s*<(!doctype html|html)", content, re.IGNORECASE)
            fault = "gave a web page, as a proxy or a login does" if page else f"lacks the pinned SHA-256 {sha256}"
            raise DownloadError(f"{url} {fault}, so it was not kept.")
        write_whole(target, content)
    return target


def _download(url: str) -> bytes:
    import requests
    from requests.adapters import HTTPAdapter, Retry

    class Impatient(Retry):
        def parse_retry_after(self, retry_after: str) -> float:
            return min(super().parse_retry_after(retry_after), LONGEST_WAIT_SECONDS)

    # Only a busy server is asked again, so that a machine without a network fails at once.
    retry = Impatient(
        RETRIES,
        connect=0,
        other=0,
        status_forcelist=(429, *range(500, 600)),
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        response = session.get(url, timeout=(CONNECT_SECONDS, READ_SECONDS))
    response.raise_for_status()
    return response.content


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
