"""Running a studio's server, on loopback alone."""

import asyncio
import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from rhapsody_dataset import RhapsodyError
from rhapsody_studio.api.studio.studio import Studio
from rhapsody_studio.server.app import create_app
from rhapsody_studio.server.guard import HOST, Address

# For the answers that are under way when the studio stops.
_GRACE_S = 1


class _Server(uvicorn.Server):
    """A browser holds a recording's connection open for as long as its page is, so this one hangs up in the end.

    Uvicorn's own time limit would cancel those requests, and log a traceback for each.
    """

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(_GRACE_S, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


@contextmanager
def running(studio: Studio, port: int, *, or_any: bool = False) -> Iterator[Address]:
    """Open a studio, and serve it from a thread for as long as the block lasts.

    Args:
        studio: One that is not open yet.
        port: The one to listen on, or 0 for any that is free.
        or_any: Take a free port if that one is in use.
    """
    with _listener(port, or_any=or_any) as listener:
        address = Address(listener.getsockname()[1])
        config = uvicorn.Config(
            create_app(studio, address),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # it would hold the token
            proxy_headers=False,
            server_header=False,
        )
        server = _Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        try:
            with studio:
                thread.start()
                yield address
        finally:
            # The studio has closed first, which ends any request that waits for a worker.
            server.should_exit = True
            if thread.ident:
                thread.join()


def _listener(port: int, *, or_any: bool) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if or_any:
            return socket.create_server((HOST, 0))
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise RhapsodyError(f"Port {port} {cause}. Choose another with --port, or leave that out.") from None
