import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tcmviz.data import usps
from tcmviz.errors import Cancelled, Refusal
from tcmviz.support.progress import Progress

TRAIN, TEST = "zip.train.gz", "zip.test.gz"


def small_table(copies):
    pixels = np.random.default_rng(copies).uniform(-1.2, 1.2, (10 * copies, 256)).clip(-1, 1).round(3)
    return np.column_stack([np.tile(np.arange(10), copies), pixels])


def as_text(table, ending=" \n"):
    return "".join(" ".join(f"{value:.4f}" for value in row) + ending for row in table).encode()


def packed(table):
    return gzip.compress(as_text(table))


TABLES = {TRAIN: small_table(8), TEST: small_table(2)}
PUBLISHED = {name: packed(table) for name, table in TABLES.items()}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.requested.append(name)
        self.server.answer(self, PUBLISHED[name])

    def send(self, body, promised=None):
        self.send_response(200)
        self.send_header("Content-Length", str(promised or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Stands in for the publisher in every test, so that none can reach the real one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requested, server.answer, server.finished = [], Publisher.send, threading.Event()
        monkeypatch.setattr(usps, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty data folder for a small edition of USPS."""
    parts = [
        usps.Part(name, hashlib.sha256(PUBLISHED[name]).hexdigest(), (len(table) // 10,) * 10)
        for name, table in TABLES.items()
    ]
    monkeypatch.setattr(usps, "PARTS", parts)
    monkeypatch.setenv("TCMVIZ_DATA_DIR", str(tmp_path))
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_loads_the_small_edition(progress=None):
    data = usps.load(progress or Progress())
    assert np.array_equal(np.column_stack([data.labels, data.objects]), np.concatenate([*TABLES.values()]))


def assert_refused(cause):
    with pytest.raises(Refusal, match=f"{cause}.*{TRAIN} and {TEST}.*TCMVIZ_DATA_DIR") as refusal:
        usps.load(Progress())
    assert "\n" not in str(refusal.value)


class Watched(Progress):
    def __init__(self, cancel_midway=False):
        super().__init__()
        self.cancel_midway, self.fractions = cancel_midway, []

    def report(self, activity, fraction=None):
        if activity == f"Downloading {TRAIN}" and fraction:
            self.fractions.append(fraction)
            if self.cancel_midway:
                self.cancel()
        super().report(activity, fraction)


def test_the_real_files_load_training_first(usps_at_hand, server):
    assert usps.is_at_hand()
    data = usps.load(Progress())
    assert (data.objects.shape, data.image_side, data.rows[-1]) == ((9298, 256), 16, 9298)
    assert data.objects.flags.c_contiguous
    assert np.bincount(data.labels).tolist() == [1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821]
    assert (data.labels[:3].tolist(), data.labels[7291:7294].tolist()) == ([6, 5, 4], [9, 6, 3])
    assert server.requested == []


def test_downloads_once_with_progress_and_in_silence(folder, server, capfd):
    assert not usps.is_at_hand()
    progress = Watched()
    assert_loads_the_small_edition(progress)
    assert progress.fractions == sorted(progress.fractions)
    assert progress.fractions[0] < progress.fractions[-1] == 1
    assert usps.is_at_hand()
    assert_loads_the_small_edition()
    assert server.requested == [TRAIN, TEST]
    assert contents(folder) == PUBLISHED
    assert capfd.readouterr() == ("", "")


def test_the_default_folder_is_the_users_cache(folder, monkeypatch):
    monkeypatch.delenv("TCMVIZ_DATA_DIR")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name, appauthor: folder / "cache" / name)
    assert_loads_the_small_edition()
    assert contents(folder / "cache" / "tcmviz") == PUBLISHED


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda request, body: request.send(b"<html>Sign in to the network</html>"), "wrong checksum"),
        (lambda request, body: request.send(body[:999], promised=len(body)), "connection failed"),
        (lambda request, body: request.send_error(404), "answered 404"),
    ],
)
def test_a_failed_download_is_explained_and_leaves_nothing(folder, server, answer, cause):
    server.answer = answer
    assert_refused(cause)
    assert contents(folder) == {}


def test_a_silent_server_times_out(folder, server, monkeypatch):
    monkeypatch.setattr(usps, "TIMEOUT_SECONDS", 0.05)
    server.answer = lambda request, body: server.finished.wait()
    assert_refused("did not answer in time")


def test_a_folder_that_cannot_be_made_is_named_as_the_cause(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setenv("TCMVIZ_DATA_DIR", str(folder / "file" / "data"))
    assert_refused("folder cannot be written")


def test_a_cancelled_download_leaves_nothing(folder):
    with pytest.raises(Cancelled):
        usps.load(Watched(cancel_midway=True))
    for thread in threading.enumerate():
        if thread.name == "usps-download":
            thread.join()
    assert contents(folder) == {}


def test_cancelling_does_not_wait_for_a_silent_server(folder, server):
    progress = Progress()
    server.answer = lambda request, body: (progress.cancel(), server.finished.wait())
    with pytest.raises(Cancelled):
        usps.load(progress)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        (TRAIN, gzip.compress(as_text(TABLES[TRAIN], ending="\r\n") + b"\r\n")),
        ("zip.train", as_text(TABLES[TRAIN])),
    ],
    ids=["other bytes", "unpacked by a browser"],
)
def test_a_file_placed_by_hand_is_used_and_kept(folder, server, name, body):
    (folder / name).write_bytes(body)
    assert_loads_the_small_edition()
    assert server.requested == [TEST]
    assert contents(folder) == {name: body, TEST: PUBLISHED[TEST]}


WRONG_CONTENTS = {
    "empty": b"",
    "a web page": b"<html></html>",
    "cut off": PUBLISHED[TRAIN][:-100],
    "words": gzip.compress(b"digit pixel\n"),
    "the other file": PUBLISHED[TEST],
    "a column short": packed(TABLES[TRAIN][:, :-1]),
    "rescaled": packed(np.abs(TABLES[TRAIN])),
    "digits from 1": packed(TABLES[TRAIN] + np.eye(1, 257)),
    "a missing value": packed(TABLES[TRAIN] + np.where(np.eye(80, 257, 256), np.nan, 0)),
}


@pytest.mark.parametrize("kind", WRONG_CONTENTS)
def test_wrong_contents_are_refused_and_kept(folder, server, kind):
    (folder / TRAIN).write_bytes(WRONG_CONTENTS[kind])
    assert_refused(f"{TRAIN} (is damaged|does not hold)")
    assert contents(folder) == {TRAIN: WRONG_CONTENTS[kind]}
    assert server.requested == []
