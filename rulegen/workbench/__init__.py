"""The workbench: a draft of a rule file, shown in the browser by a server that only its user can reach."""

import os
import secrets
import socket
import sys
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

from rulegen.api.drafting import Editing, open_draft
from rulegen.errors import OptionError, inert, install, log, option
from rulegen.keywords import taking

_LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 64 << 20


@taking(Editing)
def edit(call: Editing) -> None:
    """Open the workbench on a rule file and a table, print its address, and serve it until interrupted."""
    if not all(map(find_spec, ("flask", "waitress"))):
        raise OptionError(f"the workbench needs Flask and Waitress. {install('workbench')}")
    import waitress

    from rulegen.workbench.server import application

    draft, token = open_draft(call), secrets.token_urlsafe(24)
    try:
        listening = socket.create_server((_LOOPBACK, call.port or 0))
    except (OSError, OverflowError) as error:
        raise OptionError(f"{option.port(call.port)} cannot be used: {getattr(error, 'strerror', error)}.") from None
    port = listening.getsockname()[1]
    names = [
        Path(each).name if isinstance(each, str | os.PathLike) else "the table" for each in (call.table, call.test)
    ]
    server = waitress.create_server(
        application(draft, token, port, names, call.threads),
        sockets=[listening],
        max_request_body_size=_LARGEST_REQUEST,
    )
    url = f"http://{_LOOPBACK}:{port}/?token={token}"
    print(url, flush=True)
    log.info("The workbench is at this address until you press Ctrl-C. Keep the address to yourself.")
    if not call.no_browser:
        Thread(target=_open_in_browser, args=[url], daemon=True).start()
    try:
        server.run()
    finally:
        server.close()
        if not draft.is_saved:
            print(f"These edits of {call.rules} were not saved:\n\n{inert(draft.text)}", file=sys.stderr)


def _open_in_browser(url: str) -> None:
    import webbrowser

    webbrowser.open(url)
