"""Serves the viewer and one build to a browser on this machine."""

import json
import re
import socketserver
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs

from citygen.errors import CitygenError, InputError
from citygen.view.bundle import html_page, viewer_script
from citygen.view.routes import BuildRoutes

LOOPBACK = "127.0.0.1"
# Another site can point its own name at this machine, but cannot make a browser send these names.
# Any port will do, so that an SSH tunnel works.
OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
GRAPH = "rules.svg"
SCRIPT = '<script type="module" src="viewer.js"></script>'


class ViewHandler(BaseHTTPRequestHandler):
    """Serves the page, its script, the graph of rules, and the build's routes at `/city?route=ROUTE`."""

    server: "ViewServer"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not OWN_HOST.fullmatch(hosts[0]):
            self.reply(HTTPStatus.FORBIDDEN, f"Open {self.server.url} instead.".encode())
        elif path == "/":
            self.reply(HTTPStatus.OK, self.server.page.encode(errors="replace"), "text/html")
        elif path == "/viewer.js":
            self.reply(HTTPStatus.OK, self.server.script.encode(), "text/javascript")
        elif path == f"/{GRAPH}" and self.server.graph:
            self.reply(HTTPStatus.OK, self.server.graph.encode(), "image/svg+xml")
        elif path == "/city":
            try:
                route = parse_qs(query).get("route", [""])[0]
                self.reply(HTTPStatus.OK, self.server.site.answer(route), "application/octet-stream")
            except CitygenError as error:
                self.reply(HTTPStatus.NOT_FOUND, str(error).encode(errors="replace"))
        else:
            self.reply(HTTPStatus.NOT_FOUND, b"There is no such page.")

    def reply(self, status: HTTPStatus, body: bytes, media: str = "text/plain") -> None:
        self.send_response(status)
        for name, value in {"Content-Type": f"{media}; charset=utf-8", "Content-Length": len(body), **HEADERS}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any, **__: Any) -> None:
        """Requests are too many to be worth a line each."""


class ViewServer(socketserver.ThreadingTCPServer):
    """The viewer's HTTP server, on the loopback address. Port 0 takes a free port."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share a port
    request_queue_size = 64
    handler: type[ViewHandler] = ViewHandler
    graph = ""  # of a ruleset, as SVG

    def __init__(self, site: BuildRoutes, port: int = 0) -> None:
        self.site = site
        self.script = viewer_script()
        self.page = html_page(site.folder.name, SCRIPT, citygen="served")
        try:
            super().__init__((LOOPBACK, port), self.handler)
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}. Choose another, or leave it out.") from None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_address[1]}/"

    def show_ruleset(self, title: str, graph: str, aim: dict[str, Any]) -> None:
        """Link the page to a ruleset's SVG `graph`, and open it with the camera of `FacadeTestScene.aim`."""
        self.graph, self.page = graph, html_page(title, SCRIPT, citygen="served", graph=GRAPH, aim=json.dumps(aim))

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser hangs up whenever it likes
            super().handle_error(request, client_address)
