"""Fetches the catalogue's commit-pinned files, checked by SHA-256."""

import csv
import hashlib
import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from graphclust.errors import DownloadError

UPSTREAM = "https://raw.githubusercontent.com"
CONNECT_SECONDS, READ_SECONDS = 4, 30


@cache
def pinned_files(dataset: str) -> dict[str, str]:
    """Each of a dataset's files, as `owner/repository/commit/path`, with its SHA-256."""
    with Path(__file__).with_name("files.csv").open(encoding="utf-8") as table:
        return {row["path"]: row["sha256"] for row in csv.DictReader(table) if row["dataset"] == dataset}


def fetch(dataset: str) -> dict[str, Path]:
    """Verified local copies of a dataset's files, by file name."""
    return {Path(path).name: _fetch_file(path, sha256) for path, sha256 in pinned_files(dataset).items()}


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("GRAPHCLUST_CACHE") or pooch.os_cache("graphclust")).expanduser()


def _fetch_file(path: str, sha256: str) -> Path:
    source = os.environ.get("GRAPHCLUST_MIRROR") or UPSTREAM
    if not source.startswith(("http://", "https://")):
        return _from_folder(Path(source).expanduser() / path, sha256)

    import pooch

    url, target = f"{source.rstrip('/')}/{quote(path)}", cache_folder() / path
    pooch.get_logger().setLevel("WARNING")
    try:
        # pooch makes the folder without exist_ok, which parallel runs would race on.
        target.parent.mkdir(parents=True, exist_ok=True)
        # It verifies a temporary file and then renames it, so no run ever reads half a download.
        downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS))
        pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=downloader)
    except ValueError:
        raise DownloadError(f"{url} does not have the pinned SHA-256 {sha256}, so it was not kept.") from None
    except OSError as error:
        raise DownloadError(
            f"Could not download {url} ({type(error).__name__}). Either set GRAPHCLUST_MIRROR to a folder or "
            f"URL that holds it, or save it yourself as {target} (GRAPHCLUST_CACHE moves that cache)."
        ) from None
    return target


def _from_folder(file: Path, sha256: str) -> Path:
    if not file.is_file():
        raise DownloadError(f"GRAPHCLUST_MIRROR has no file {file}. Add it, or unset the variable to download.")
    if hashlib.sha256(file.read_bytes()).hexdigest() != sha256:
        raise DownloadError(f"{file} does not have the pinned SHA-256 {sha256}.")
    return file
