"""Listening for the page, on loopback unless there is a token."""

import socket
import threading
from ipaddress import ip_address

from waitress.server import create_server

from bot.config import read_token
from bot.web.app import LARGEST_DRAFT, Health, create_app
from bot.workspace import Workspace
from connectors.errors import InputError

SHORTEST_TOKEN = 16


class CannotListen(InputError):
    pass


def listen(workspace: Workspace, vitals: Health | None = None) -> str:
    """Serves in the background, and gives the address."""
    settings = workspace.config.service
    token = read_token(settings.token_env, "service.token_env")
    if token and len(token) < SHORTEST_TOKEN:
        raise InputError(f"service.token_env: the token must have at least {SHORTEST_TOKEN} characters")
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port)[0]
        if not token and not ip_address(address[0]).is_loopback:
            raise InputError("service.host: listening beyond loopback needs a token; set service.token_env")
        listening = socket.create_server(address[:2], family=family)
    except OSError as error:
        raise CannotListen(
            f"service.port: cannot listen on {settings.host}:{settings.port}: {error.strerror}"
        ) from None
    server = create_server(
        create_app(workspace, token, vitals), sockets=[listening], max_request_body_size=10 * LARGEST_DRAFT
    )
    threading.Thread(target=server.run, daemon=True).start()
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return f"http://{host}:{listening.getsockname()[1]}/"
