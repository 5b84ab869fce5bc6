"""The studio as an ASGI application: its routes behind the guard, with every failure as one line."""

from concurrent.futures import CancelledError

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from rhapsody_dataset import RhapsodyError
from rhapsody_studio.api.studio.editing import StaleEditsError
from rhapsody_studio.api.studio.root import ConflictError, NotFoundError
from rhapsody_studio.api.studio.studio import Studio
from rhapsody_studio.api.studio.uploads import TooLargeError
from rhapsody_studio.server.answers import refusal
from rhapsody_studio.server.guard import Address, Guard
from rhapsody_studio.server.records import state_record
from rhapsody_studio.server.routes import archive, episodes, review, show

# An episode's edits are the largest, at some 20 kB for each minute of clips.
_MAX_JSON_BYTES = 20_000_000
_STATUSES = {NotFoundError: 404, ConflictError: 409, TooLargeError: 413}


def create_app(studio: Studio, address: Address) -> ASGIApp:
    """Return the application for a studio that is open."""
    app = FastAPI(
        openapi_url=None,  # and so no documentation pages, which load their scripts from the internet
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=_MAX_JSON_BYTES,
    )
    app.state.studio = studio
    for routes in (episodes, review, archive, show):
        app.include_router(routes.router)

    def answer(request: Request, error: Exception) -> Response:
        match error:
            case StaleEditsError():
                return refusal(request, 409, str(error), state=state_record(error.review, error.state))
            case RequestValidationError():
                first = error.errors()[0]
                return refusal(request, 400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
            case HTTPException():
                line = "The studio has no such page." if error.status_code == 404 else f"{error.detail}."
                return refusal(request, error.status_code, line)
            case CancelledError() | ClientDisconnect():
                return refusal(request, 503, "That was stopped before it was done.")
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
        return refusal(request, status, studio.root.describe(error))

    for kind in (RhapsodyError, OSError, RequestValidationError, HTTPException, CancelledError, ClientDisconnect):
        app.add_exception_handler(kind, answer)
    return Guard(app, address)
