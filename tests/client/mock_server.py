"""An HTTP server on loopback that returns preset responses."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


class Request(NamedTuple):
    path: str
    body: bytes
    time_seconds: float


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        requests, responses = self.server.requests, self.server.responses
        response = responses[min(len(requests), len(responses) - 1)]
        requests.append(Request(self.path, body, time.monotonic()))
        content = (
            response.body
            if isinstance(response.body, bytes)
            else json.dumps(response.body).encode()
        )
        self.send_response_only(response.status)
        for header in [*response.headers, ("Content-Length", len(content))]:
            self.send_header(*header)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(content)

    do_POST = do_GET


@contextlib.contextmanager
def run_mock_server(*responses):
    """Yield a server with `url` and `requests`. It repeats the last of `responses`."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.responses, server.requests = responses, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
