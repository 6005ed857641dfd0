import functools
import http.server
import threading
from types import SimpleNamespace

import pytest


@pytest.fixture
def server(tmp_path):
    """A folder on loopback, and the paths that were asked for."""
    folder, asked = tmp_path / "served", []
    folder.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=folder)
    ) as live:
        threading.Thread(target=live.serve_forever, args=(0.02,), daemon=True).start()
        yield SimpleNamespace(folder=folder, asked=asked, url=f"http://127.0.0.1:{live.server_port}")
        live.shutdown()
