"""Filling in a page's template. Every value is escaped, everything is inline, and no script but our own can run."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rhapsody_dataset.episode import clock

_HERE = Path(__file__).parent


def link(path: str) -> str:
    """Return a file's address from its path relative to the page, in which a colon or a # is part of a name."""
    return quote(path, errors="surrogateescape")


_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters.update(link=link, clock=clock)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def page(template: str, scripts: Sequence[str] = (), **values: Any) -> str:
    """Return a page from a template that extends page.html, with the named scripts joined into one."""
    script = "".join((_HERE / name).read_text(encoding="utf-8") for name in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = (_HERE / "style.css").read_text(encoding="utf-8")
    return _TEMPLATES.get_template(template).render(
        script=Markup(script), script_digest=digest, style=Markup(style), **values
    )
