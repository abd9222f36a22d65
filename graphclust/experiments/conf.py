"""Reads `conf/` without Hydra, so that Python and the command line have one set of defaults."""

from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries `conf/` inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def read_conf(name: str) -> dict[str, Any]:
    """The settings in `conf/NAME.yaml`, or none if there is no such file."""
    file = CONF / f"{name}.yaml"
    return yaml.safe_load(file.read_bytes()) if file.is_file() else {}
