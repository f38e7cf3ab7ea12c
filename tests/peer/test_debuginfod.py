"""Debug files from a debuginfod server, which the test runs on loopback."""

import functools
import http.server
import os
import threading

import pytest

from support.packaging import build_id, copy, ship, strip
from support.programs import Build, build


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the folder "served", and lists the paths that were asked for in `requests`."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests = requests
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        (tmp_path / "cache").mkdir()
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def shipment(tmp_path):
    return ship(Build("calls"), tmp_path)


def served_path(shipment):
    return shipment.folder / f"served/buildid/{build_id(shipment.binary)}/debuginfo"


def test_debug_file_is_downloaded_once(server, shipment):
    strip(shipment.binary, served_path(shipment))
    shipment.assert_converts()
    shipment.assert_converts()
    assert server.requests == [f"/buildid/{build_id(shipment.binary)}/debuginfo"]


def test_local_debug_info_needs_no_request(server, shipment, tmp_path):
    shipment.assert_converts()
    strip(shipment.binary, tmp_path / "bin/calls.debug", link=True)
    shipment.assert_converts()
    assert server.requests == []


def test_server_is_asked_only_when_configured(server, shipment, monkeypatch):
    strip(shipment.binary, served_path(shipment))
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert ", debuginfod)" not in shipment.refusal()
    assert server.requests == []


def test_server_without_the_file(server, shipment, tmp_path):
    strip(shipment.binary, tmp_path / "away")
    assert ", debuginfod)" in shipment.refusal()
    assert server.requests


def test_server_with_the_wrong_file(server, shipment, tmp_path):
    strip(shipment.binary, tmp_path / "away")
    copy(build(Build("calls", "gcc")).binary, served_path(shipment))
    assert "is from a different build" in shipment.refusal()
