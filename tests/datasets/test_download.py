"""Downloads, against a loopback server, and the unpickler that reads them."""

import hashlib
import pickle
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from graphclust.datasets import download
from graphclust.datasets.safe_pickle import read_pickle
from graphclust.errors import DownloadError, InputError

PATH, CONTENT = "owner/repository/commit/data.bin", bytes(range(256)) * 2000


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """The one file of every dataset, in a folder laid out as a mirror."""
    file = tmp_path / "mirror" / PATH
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    monkeypatch.setattr(download, "pinned_files", lambda _: {PATH: hashlib.sha256(CONTENT).hexdigest()})
    monkeypatch.setenv("GRAPHCLUST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GRAPHCLUST_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return file


@pytest.fixture
def refusals():
    """The statuses with which the server answers first."""
    return []


@pytest.fixture
def requests(upstream, refusals, tmp_path, monkeypatch):
    """Serves the mirror, and lists the paths that were asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not refusals:
                return super().do_GET()
            self.send_response(status := refusals.pop(0))
            if status == 429:
                self.send_header("Retry-After", "7")
            return self.end_headers()

        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "mirror")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GRAPHCLUST_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        yield asked
        server.shutdown()


def cached(tmp_path):
    return [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


def test_a_file_is_downloaded_once_and_again_if_the_copy_is_damaged(requests):
    file = download.fetch("any")["data.bin"]
    assert download.fetch("any")["data.bin"].read_bytes() == CONTENT
    assert requests == [f"/{PATH}"]
    file.write_bytes(b"damaged")
    assert download.fetch("any")["data.bin"].read_bytes() == CONTENT


def test_parallel_downloads_all_get_the_whole_file(requests, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: download.fetch("any")["data.bin"].read_bytes(), range(8))) == {CONTENT}
    assert len(cached(tmp_path)) == 1


def test_a_download_with_another_checksum_is_not_kept(requests, upstream, tmp_path):
    upstream.write_bytes(CONTENT[:-1])
    with pytest.raises(DownloadError, match="pinned SHA-256"):
        download.fetch("any")
    assert not cached(tmp_path)


def test_a_file_that_the_server_lacks(requests, upstream, tmp_path):
    upstream.unlink()
    with pytest.raises(DownloadError, match=PATH):
        download.fetch("any")
    assert not cached(tmp_path)


def test_an_unreachable_host_names_the_url_and_both_ways_out(upstream, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        host = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.delenv("GRAPHCLUST_MIRROR")
        monkeypatch.setattr(download, "UPSTREAM", host)
        with pytest.raises(DownloadError) as caught:
            download.fetch("any")
        target = tmp_path / "cache" / PATH
        assert all(part in str(caught.value) for part in (f"{host}/{PATH}", "GRAPHCLUST_MIRROR", str(target)))
        target.write_bytes(CONTENT)
        assert download.fetch("any") == {"data.bin": target}


def test_a_busy_server_is_asked_again_when_it_says(requests, refusals, monkeypatch):
    monkeypatch.setattr("urllib3.util.retry.time.sleep", (waits := []).append)
    refusals += [503] * 5
    with pytest.raises(DownloadError, match="503"):
        download.fetch("any")
    refusals += [429, 502]
    waits.clear()
    assert download.fetch("any")["data.bin"].read_bytes() == CONTENT and waits == [7, 1]


def test_a_download_has_the_permissions_of_any_new_file(requests, upstream):
    assert download.fetch("any")["data.bin"].stat().st_mode == upstream.stat().st_mode


def test_a_proxys_fault_is_not_called_a_wrong_checksum(requests, upstream, monkeypatch):
    upstream.write_text("<!DOCTYPE html><title>Sign in</title>")
    with pytest.raises(DownloadError, match="web page"):
        download.fetch("any")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", "http://")
    with pytest.raises(DownloadError, match="InvalidProxyURL"):
        download.fetch("any")


def test_a_mirror_folder_is_checked_too(upstream):
    assert download.fetch("any") == {"data.bin": upstream}
    upstream.write_bytes(b"other")
    with pytest.raises(DownloadError, match="pinned SHA-256"):
        download.fetch("any")
    upstream.unlink()
    with pytest.raises(DownloadError, match="has no file"):
        download.fetch("any")


def test_the_unpickler_calls_nothing_outside_its_list(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    (tmp_path / "p").write_bytes(pickle.dumps([1, Touches()]))
    with pytest.raises(InputError, match="not allowed"):
        read_pickle(tmp_path / "p")
    assert not (tmp_path / "touched").exists()
