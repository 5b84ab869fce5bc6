"""The forms of the studio's answers: pages, JSON and refusals."""

import json
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from rhapsody_studio.rendering.pages.page import page

_PAGES = Path(__file__).parent / "pages"


class Json(JSONResponse):
    """JSON in ASCII, which can carry a file's name that is not UTF-8."""

    def render(self, content: Any) -> bytes:
        """Return the body."""
        return json.dumps(content, separators=(",", ":")).encode()


def html(text: str, status: int = 200) -> Response:
    """Answer with a page's text."""
    return HTMLResponse(text.encode(errors="replace"), status)


def studio_page(name: str, title: str, data: object) -> Response:
    """Answer with one of the three sections' pages. Its script reads `data`."""
    return html(page(name, title=f"{title} · Rhapsody", folder=_PAGES, nav=name, data=data))


def refusal(request: Request, status: int, line: str, **more: object) -> Response:
    """Say why a request failed: to a script as JSON, and to a visitor as a page."""
    if request.scope["path"].startswith("/api/"):
        return Json({"error": line, **more}, status)
    is_signed_in = status not in (401, 403)
    return html(
        page("refusal", title="Rhapsody", folder=_PAGES, nav="none" if is_signed_in else None, line=line), status
    )
