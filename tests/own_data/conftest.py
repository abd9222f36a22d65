from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphclust import load_dataset
from graphclust.cli.main import main
from graphclust.errors import InputError


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read():
    """`load_dataset("files")`, where a role's text or bytes are first written to `<role>.csv`."""

    def read(suffix=".csv", **options):
        for role in ("edges", "hyperedges", "features", "labels"):
            content = options.get(role)
            if isinstance(content, bytes) or (isinstance(content, str) and "\n" in content):
                options[role] = role + suffix
                Path(options[role]).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset("files", **options)

    return read


@pytest.fixture
def refusal(read):
    """The one line with which files are refused."""

    def refusal(**options):
        with pytest.raises(InputError) as caught:
            read(**options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.fixture
def content():
    """A container as plain values, for comparing."""

    def content(data):
        matrices = (getattr(data, name, None) for name in ("adjacency", "incidence", "features"))
        dense = [m.toarray() if hasattr(m, "toarray") else m for m in matrices if m is not None]
        return (
            [*map(str, data.ids)],
            [str(n).lower() for n in data.feature_names],
            [m.tolist() for m in dense],
        )

    return content


@pytest.fixture
def people():
    """Three groups of 30 in turn. The noise has by far the largest unit."""
    rng, group = np.random.default_rng(0), np.arange(90) % 3
    hobbies = np.array(["plays chess and reads", "runs long trails", "cooks fresh pasta"])
    return pd.DataFrame(
        {
            "id": [f"p{number:02}" for number in range(90)],
            "share": 1e-6 * (group + rng.normal(0, 0.1, 90)),
            "noise": rng.normal(0, 1e9, 90),
            "city": np.array(["Paris", "Rome", "Oslo"])[group],
            "bio": [f"{hobbies[g]} since {1900 + number}" for number, g in enumerate(group)],
        }
    )


@pytest.fixture
def command(capsys):
    """Runs graphclust in this process, and returns what it printed."""

    def command(*arguments, fails=False):
        if fails:
            with pytest.raises(SystemExit):
                main(list(arguments))
        else:
            main(list(arguments))
        return "".join(capsys.readouterr())

    return command
