"""Serves a sandbox over HTTP on loopback."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from connectors.sandbox import bugzilla, jira
from connectors.sandbox.state import Reply, Request, Sandbox

# Gets a request and a function that carries it out. Returning None drops the connection.
Interceptor = Callable[[Request, Callable[[], Reply]], Reply | None]


class SandboxServer(ThreadingHTTPServer):
    """A web server for a sandbox, which runs in a thread for the length of a `with` block.

    It records every request in `requests`. A test sets `intercept` to simulate a fault.
    """

    daemon_threads = True

    def __init__(self, sandbox: Sandbox, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.sandbox, self.url = sandbox, f"http://127.0.0.1:{self.server_port}/"
        self.intercept: Interceptor = lambda _request, carry_out: carry_out()
        self.requests: list[Request] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, request: Request) -> Reply:
        with self.sandbox.lock:
            return (bugzilla if self.sandbox.dialect == "bugzilla" else jira).answer(self.sandbox, request)


class _Handler(BaseHTTPRequestHandler):
    server: SandboxServer

    def do_GET(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, parse_qs(url.query), headers, json.loads(body or "{}"))
        self.server.requests.append(request)
        if reply := self.server.intercept(request, lambda: self.server.answer(request)):
            payload = b"" if reply.status == 204 else reply.body
            payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(payload),
                    **reply.headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(payload)

    do_POST = do_PUT = do_GET

    def date_time_string(self, timestamp: float | None = None) -> str:
        return super().date_time_string(self.server.sandbox.now().timestamp())

    def log_message(self, format: str, *args: Any) -> None:
        pass
