"""Filling in a page's template. Every value is escaped, everything is inline, and no script but our own can run."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rhapsody_dataset.episode import clock

_HERE = Path(__file__).parent
_IMPORT = re.compile(r'^import \{[\w$,\s]+\} from "(\.[^"]+)";\n', re.MULTILINE)


def link(path: str) -> str:
    """Return a file's address from its path relative to the page, in which a colon or a # is part of a name."""
    return quote(path, errors="surrogateescape")


def page(name: str, *, title: str, folder: Path = _HERE, nav: str | None = None, **values: Any) -> str:
    """Return a page as one file of HTML.

    Args:
        name: The page is made of `templates/NAME.html`, which extends page.html, `scripts/NAME.js` and, if there is
            one, `styles/NAME.css`.
        title: What the browser's tab says.
        folder: The one that holds those three folders.
        nav: In the studio, the section that the page is in: "episodes", "archive" or "show". None for a file.
        **values: What the template reads.
    """
    script = _joined(folder / "scripts" / f"{name}.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    sheets = [_HERE / "styles" / "base.css", folder / "styles" / f"{name}.css"]
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets if sheet.is_file())
    template = _templates(folder).get_template(f"{name}.html")
    return template.render(
        title=title, nav=nav, script=Markup(script), script_digest=digest, style=Markup(style), **values
    )


@cache
def _templates(folder: Path) -> Environment:
    loader = FileSystemLoader([folder / "templates", _HERE / "templates"])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(link=link, clock=clock)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _joined(entry: Path) -> str:
    """Return a module and all that it imports as one module, since a page opened as a file cannot import any.

    So no two of them may declare the same name at the top level, and none may rename what it imports.
    """
    sources: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in sources:
            source = path.read_text(encoding="utf-8")
            for imported in _IMPORT.findall(source):
                add((path.parent / imported).resolve())
            sources[path] = _IMPORT.sub("", source)

    add(entry.resolve())
    return "\n".join(sources.values())
