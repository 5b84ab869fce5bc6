"""Who may use a studio: whoever has this run's token, from its own pages, by a loopback name."""

import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rhapsody_studio.server.answers import refusal

HOST = "127.0.0.1"

# Each page's own policy goes further, and allows only its one script.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' data: blob:; script-src 'unsafe-inline'; style-src 'unsafe-inline'; object-src 'none'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Address:
    """Where a studio listens, and the token of this run."""

    port: int
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    one_time_token: str = field(default_factory=secrets.token_urlsafe, repr=False)

    @property
    def url(self) -> str:
        """Its first page's, without the token."""
        return f"http://{HOST}:{self.port}"

    @property
    def link(self) -> str:
        """What signs a browser in."""
        return f"{self.url}/?token={self.token}"

    @property
    def one_time_link(self) -> str:
        """What signs in only the first browser to open it. A browser's command line shows to every user here."""
        return f"{self.url}/?token={self.one_time_token}"

    @property
    def hosts(self) -> tuple[str, ...]:
        """The Host headers that name it. A browser leaves out port 80."""
        port = "" if self.port == 80 else f":{self.port}"
        return f"{HOST}{port}", f"localhost{port}"


class Guard:
    """Refuses a request before any route sees it, and adds the security headers to every answer.

    The Host check keeps out a site whose name resolves to this machine. The Origin check keeps out other sites' pages,
    and those on other ports of this machine, to which a browser sends the cookie too.
    """

    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app, self._address = app, address
        self._cookie = f"rhapsody-{address.port}"
        self._is_one_time_token_spent = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one request."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._answer_in_its_place(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _answer_in_its_place(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if host not in self._address.hosts:
            return refusal(request, 403, f"The studio answers only at {self._address.url}.")
        is_visit = request.method == "GET" and not request.scope["path"].startswith("/api/")
        if _is_from_elsewhere(request.headers, host, is_visit=is_visit):
            return refusal(request, 403, "The studio answers only its own pages.")
        offered, token = request.query_params.get("token"), self._address.token
        if is_visit and (_is_same(offered, token) or self._spend(offered)):
            return self._sign_in(request)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (_is_same(request.cookies.get(self._cookie), token) or _is_same(bearer, token)):
            return refusal(request, 401, "Open the link that rhapsody serve printed. Each run of it has a new one.")
        return None

    def _sign_in(self, request: Request) -> Response:
        """Swap the token in the address for a cookie, so that no bookmark or screenshot holds it."""
        response = RedirectResponse(request.url.remove_query_params("token"), 303)
        response.set_cookie(self._cookie, self._address.token, httponly=True, samesite="lax")
        return response

    def _spend(self, offered: str | None) -> bool:
        is_good = not self._is_one_time_token_spent and _is_same(offered, self._address.one_time_token)
        self._is_one_time_token_spent |= is_good
        return is_good


def _is_same(offered: str | None, token: str) -> bool:
    return secrets.compare_digest((offered or "").encode(errors="replace"), token.encode())


def _is_from_elsewhere(headers: Headers, host: str, *, is_visit: bool) -> bool:
    """Any page may link to one of the studio's. Only its own may fetch, play or change anything."""
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return True
    is_link = is_visit and headers.get("sec-fetch-mode") == "navigate"
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_link
