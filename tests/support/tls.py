"""Certificates made by openssl, and a site that speaks http and https on one port."""

import socket
import ssl
import subprocess
from pathlib import Path

from support.loopback import Site

_FOR_LOOPBACK = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")


def openssl(folder: Path, command: str, *more: str) -> None:
    subprocess.run(["openssl", *command.split(), *more], cwd=folder, check=True, capture_output=True)


def certificate(folder: Path, name: str, *more: str) -> Path:
    """With no more arguments, an authority as plain `openssl req -x509` makes it."""
    openssl(
        folder,
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem",
        *more,
    )
    return folder / f"{name}.pem"


def server_context(folder: Path, name: str = "site", signer: str | None = None, *more: str) -> ssl.SSLContext:
    signing = ("-CA", f"{signer}.pem", "-CAkey", f"{signer}.key") if signer else ()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(
        certificate(folder, name, *signing, *_FOR_LOOPBACK, *more), folder / f"{name}.key"
    )
    return context


class TlsSite(Site):
    """`origin` is its https address, and `plain` its http one."""

    def __init__(self, pages, context: ssl.SSLContext) -> None:
        super().__init__(pages)
        self.context, self.plain = context, self.origin
        self.origin = self.origin.replace("http", "https")

    def finish_request(self, request, client_address) -> None:
        if request.recv(1, socket.MSG_PEEK) != b"\x16":
            return super().finish_request(request, client_address)
        with self.context.wrap_socket(request, server_side=True) as secured:
            return super().finish_request(secured, client_address)
