"""The HTTP server around the app."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from waitress.server import create_server

from teachenv.support.errors import InputError
from teachenv.support.storage import owned
from teachenv.web.app import MAX_BODY_BYTES, create_app
from teachenv.web.design import StudyDesign
from teachenv.web.procedure import Procedure
from teachenv.web.researcher import STILL_IN_FILES, DrawReport, researcher_secret
from teachenv.web.store import Store


class Served(NamedTuple):
    link: str
    researcher_link: str
    #: Those of the start. Once the server has stopped, those of its end.
    warnings: list[str]
    #: Answers requests until Ctrl-C.
    run: Callable[[], None]


@contextmanager
def listening(
    design: StudyDesign, folder: Path, host: str, port: int, draw_report: DrawReport
) -> Iterator[Served]:
    with owned(folder), closing(Store(folder, design)) as store:
        app = create_app(Procedure(design, store), draw_report)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A short queue is normal.
        try:
            server: Any = create_server(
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
        # A name such as localhost may stand for several addresses.
        port = getattr(server, "effective_port", None) or server.effective_listen[0][1]
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        with closing(server):
            secret_link = f"{link}researcher/{researcher_secret(store)}/"
            yield Served(link, secret_link, store.warnings, server.run)
    store.warnings[:] = [STILL_IN_FILES] if store.holds_deleted_data else []
