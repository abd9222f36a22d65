"""Embeds free text with a pretrained sentence-transformers model. Each text's vector is kept on disk."""

import hashlib
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from graphclust.cache import cache_folder
from graphclust.errors import InputError, from_extra
from graphclust.io.tabular.ids import distinct

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
ASKED = 900  # texts in one query. Older SQLite takes at most 999
BLOCK = 1024  # texts that are stored together, so that an interrupted run loses no more


def resolved(encoder: str | bool) -> str:
    """The name that a model keeps. A folder's is absolute, so that the model finds it from anywhere."""
    folder = Path(name := DEFAULT if encoder is True else str(encoder)).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def embed(texts: pa.Array, encoder: str) -> np.ndarray:
    """A row of length 1 for each text, and zeros for an empty one."""
    codes, found = distinct(texts)
    different = found.to_pylist()
    keys = [hashlib.sha256(text.encode()).digest() for text in different]
    try:
        with closing(sqlite3.connect(_cache_file(encoder), timeout=600)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            stored: dict[bytes, bytes] = {}
            for some in (keys[first : first + ASKED] for first in range(0, len(keys), ASKED)):
                stored.update(cache.execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(some))})", some))
            vectors = {at: stored[key] for at, key in enumerate(keys) if key in stored}
            # Texts of like length need the least padding.
            missing = sorted(set(range(len(keys))) - vectors.keys(), key=lambda at: len(different[at]))
            with tqdm(desc="embedding", total=len(missing), unit="text", leave=False, disable=None) as bar:
                for block in (missing[first : first + BLOCK] for first in range(0, len(missing), BLOCK)):
                    made = _model(encoder).encode(
                        [different[at] for at in block], normalize_embeddings=True, show_progress_bar=False
                    )
                    vectors |= zip(block, map(bytes, made.astype("<f4")), strict=True)
                    with cache:
                        cache.executemany(
                            "REPLACE INTO vectors VALUES (?, ?)", [(keys[at], vectors[at]) for at in block]
                        )
                    bar.update(len(block))
    except sqlite3.Error as error:
        raise InputError(
            f"{_cache_file(encoder)} cannot be used ({error}). Delete it, or set GRAPHCLUST_CACHE."
        ) from None
    matrix = np.frombuffer(b"".join(vectors[at] for at in range(len(keys))), "<f4").reshape(len(keys), -1)
    return (matrix * np.array(list(map(bool, different)))[:, None])[codes]


def _cache_file(encoder: str) -> Path:
    """A folder that is saved to again is another model."""
    files = sorted(file for file in Path(encoder).rglob("*") if file.is_file()) if Path(encoder).is_absolute() else []
    version = [encoder, *((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)]
    (folder := cache_folder() / "texts").mkdir(parents=True, exist_ok=True)
    return folder / f"{hashlib.sha256(repr(version).encode()).hexdigest()[:16]}.sqlite"


def _model(encoder: str) -> Any:
    return _loaded(encoder, _cache_file(encoder))


@lru_cache(maxsize=1)
def _loaded(encoder: str, version: Path) -> Any:
    with from_extra("text", "text_encoder"):
        from sentence_transformers import SentenceTransformer
    with suppress(OSError, ValueError):  # a model that is here already needs no network
        return SentenceTransformer(encoder, local_files_only=True)
    try:
        return SentenceTransformer(encoder)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"text_encoder={encoder} is neither a model's folder nor one to be downloaded: {cause}"
        ) from None
