import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from project import jobs, lengths, streaks

from runfit.download import download
from runfit.errors import InputError

BODY = lengths(3, 1, 2, 5).encode()
SHA256 = hashlib.sha256(BODY).hexdigest()
PACKED = gzip.compress(BODY)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        kind, first = self.path[1:].partition("?")[0], not hasattr(self.server, "asked")
        self.server.asked, body = True, PACKED if kind == "packed" else BODY
        self.send_response({"gone": 404, "busy": 503 if first else 200}.get(kind, 200))
        self.send_header("Content-Length", str(len(body)))
        if kind == "packed":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[:9] if kind == "broken" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.mark.parametrize(
    ("path", "sha256", "message"),
    [
        ("ok", "0" * 64, "SHA-256"),
        ("broken", SHA256, "download failed"),
        ("gone", SHA256, "HTTP 404"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, path, sha256, message):
    with pytest.raises(InputError, match=message) as error:
        download(str(tmp_path / "a.csv"), f"{server}/{path}?token=secret", sha256)
    assert "secret" not in str(error.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("path", "body"), [("packed", BODY), ("packed", PACKED), ("busy", BODY)])
def test_a_packed_or_delayed_download_arrives(server, tmp_path, path, body):
    download(str(tmp_path / "a"), f"{server}/{path}", hashlib.sha256(body).hexdigest())
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [body]


def test_a_missing_file_is_fetched_once_and_checked_afterwards(server, project):
    source = {"path": "raw/a.csv", "url": f"{server}/ok?token=secret", "sha256": SHA256}
    project.configure(streaks(files=[source])).snakemake()
    assert (project.folder / "raw/a.csv").read_bytes() == BODY
    for page in ("d/report.html", "d/manifest.json", "manifest.json"):
        assert "secret" not in (project.results / page).read_text()
    assert jobs(project.snakemake()) == set()

    edited = project.write("raw/a.csv", lengths(1))
    assert "but the config says" in project.snakemake(ok=False)
    assert edited.read_text() == lengths(1)
