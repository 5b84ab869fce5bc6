"""Changing a TOML file that a user also edits by hand. Their layout, their spellings and every comment stay."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.errors import cause_of
from rhapsody_dataset.utils.files import staged
from rhapsody_studio.show.ranges import respelt_key

# Strings are matched too, so that the # of a colour starts no comment.
_STRING_OR_COMMENT = re.compile(r'''"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:[^"\\]|\\.)*"|'[^']*'|#[^\n]*''', re.S)


def changed_toml(text: str, path: Path, change: Callable[[tomlkit.TOMLDocument], object]) -> str:
    """Return a file's text after `change`. The comment of a line that it removes stays, on a line of its own."""
    try:
        document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
        change(document)
    except TOMLKitError as error:
        raise RhapsodyError(f"{path} cannot be changed here ({cause_of(error)}). Edit it by hand.") from None
    return _with_comments_of(text, document.as_string())


def without_tables(text: str, name: str, places: Collection[int]) -> str:
    """Return a file's text without some of its [[name]] tables, counted from 0. Their comments stay.

    tomlkit would bring all the tables of one name together, away from the comments that stand over them.
    """
    tables = re.split(r"(?m)^(?=[ \t]*\[)", text)
    named = [at for at, table in enumerate(tables) if re.match(rf"(?i)\s*\[\[\s*{name}\s*]]", table)]
    for at in (at for place, at in enumerate(named) if place in places):
        tables[at] = "".join(f"{comment}\n" for _, comment in _comments(tables[at]))
    return re.sub(r"\n+\Z", "\n", "".join(tables))


def key_as_written(table: Mapping[str, object], name: str) -> str:
    """Return the user's spelling of a key, such as Text-Colour for text_color, or else the name itself."""
    return next((key for key in table if respelt_key(key) == name), name)


def write_toml(path: Path, text: str) -> None:
    """Replace a file atomically, with the line ends and the permissions that it had."""
    with staged(path) as draft:
        is_windows_text = path.is_file() and b"\r\n" in path.read_bytes()
        draft.write_text(text, encoding="utf-8", newline="\r\n" if is_windows_text else "\n")
        if path.is_file():
            draft.chmod(path.stat().st_mode)


def _comments(text: str) -> Iterator[tuple[int, str]]:
    """Yield each comment with the number of its line, from 0."""
    line, counted = 0, 0
    for match in _STRING_OR_COMMENT.finditer(text):
        if match[0].startswith("#"):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            yield line, match[0].rstrip()


def _with_comments_of(before: str, after: str) -> str:
    old_comments = dict(_comments(before))
    lost = Counter(old_comments.values()) - Counter(comment for _, comment in _comments(after))
    if not lost:
        return after
    new_lines, lines = after.split("\n"), []
    for action, first, stop, new_first, new_stop in SequenceMatcher(None, before.split("\n"), new_lines).get_opcodes():
        for comment in (old_comments.get(number, "") for number in range(first, stop) if action != "equal"):
            if lost[comment] > 0:
                lost[comment] -= 1
                lines.append(comment)
        lines += new_lines[new_first:new_stop]
    return "\n".join(lines).rstrip("\n") + "\n" + "".join(f"{comment}\n" for comment in lost.elements())
