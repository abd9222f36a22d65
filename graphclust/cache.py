"""Where downloads and embedded texts are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("GRAPHCLUST_CACHE") or user_cache_dir("graphclust")).expanduser()
