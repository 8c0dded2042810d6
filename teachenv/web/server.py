"""The HTTP server that runs a study's web application."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask
from waitress.server import create_server

from teachenv.support.errors import InputError
from teachenv.support.storage import owned
from teachenv.web.app import MAX_BODY_BYTES, create_app
from teachenv.web.design import StudyDesign
from teachenv.web.procedure import Procedure
from teachenv.web.researcher import STILL_IN_FILES, DrawReport, researcher_secret
from teachenv.web.store import Store


class Served(NamedTuple):
    """A study whose server is listening."""

    link: str
    researcher_link: str
    #: The store's warnings at the start. Once the server has stopped, those at its end.
    warnings: list[str]
    #: Answers requests until Ctrl-C.
    run: Callable[[], None]


@contextmanager
def listening(
    design: StudyDesign, folder: Path, host: str, port: int, draw_report: DrawReport
) -> Iterator[Served]:
    """Open a study's store in `folder` and listen for its requests. Close both at the end."""
    with owned(folder), closing(Store(folder, design)) as store:
        app = create_app(Procedure(design, store), draw_report)
        with closing(_create_server(app, host, port)) as server:
            link = _link(server, host)
            researcher_link = f"{link}researcher/{researcher_secret(store)}/"
            yield Served(link, researcher_link, store.warnings, server.run)
    store.warnings[:] = [STILL_IN_FILES] if store.holds_deleted_data else []


def _create_server(app: Flask, host: str, port: int) -> Any:
    """Return a waitress server that trusts only a proxy on the same machine."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A short queue is normal.
    try:
        return create_server(
            app,
            host=host,
            port=port,
            threads=8,
            connection_limit=900,
            channel_timeout=30,
            cleanup_interval=5,
            asyncore_use_poll=True,
            max_request_body_size=MAX_BODY_BYTES,
            max_request_header_size=32 * 1024,
            trusted_proxy="127.0.0.1",
            trusted_proxy_headers="x-forwarded-for x-forwarded-proto",
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Give another --port or --host."
        ) from None


def _link(server: Any, host: str) -> str:
    """Return the address of the server's first page, with the port that it really has."""
    if hasattr(server, "effective_port"):
        port = server.effective_port
    else:  # A name such as localhost may stand for several addresses.
        _, port = server.effective_listen[0]
    is_ipv6 = ":" in host
    return f"http://[{host}]:{port}/" if is_ipv6 else f"http://{host}:{port}/"
