"""Marks on the clips that were posted, which are not offered again: rhapsody.posted.toml beside the episodes.

A mark names its episode, and the file's `[[episodes]]` tie each name to a fingerprint. So marks follow an episode that
is renamed or corrected, and do not pass to another that takes its name. A name with no fingerprint, as in format 1 or
in a mark written by hand, means whichever episode of the folder has it. Every change keeps the comments.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Annotated

from pydantic import TypeAdapter

from rhapsody_dataset import Episode, RhapsodyError, Word
from rhapsody_dataset.sources.identity import Fingerprint, Known, Register
from rhapsody_dataset.utils.documents import errors_naming, parse_toml
from rhapsody_dataset.utils.files import folded, sole_writer, whole_text
from rhapsody_dataset.utils.formats import check_format
from rhapsody_dataset.utils.text_files import read_text
from rhapsody_dataset.utils.validation import validated
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.show.ranges import IN_ORDER, Range, Seconds, table_of
from rhapsody_studio.show.toml_editing import without_tables, write_toml

FILE = "rhapsody.posted.toml"

_FORMAT = 2
_FORMAT_LINE = re.compile(r"(?m)^[ \t]*format[ \t]*=.*$")
_OPENING_WORDS = 8
# Two transcripts of one cut put a word this far apart.
_MIN_SHIFT_S = 2.0
_MIN_SHARED = 0.8


@dataclass(frozen=True)
class Mark(Range):
    """A posted clip."""

    opening: str = ""
    """Its first words, by which it is found again in another cut of the episode."""
    opening_at: Seconds = 0.0

    @classmethod
    def of(cls, start: float, end: float, words: Sequence[Word]) -> "Mark":
        """Return the mark for a clip, from the words of its whole episode."""
        opening = [word for word in words if start <= (word.start + word.end) / 2 <= end][:_OPENING_WORDS]
        if len(opening) < _OPENING_WORDS:
            return cls(start, end)
        return cls(start, end, opening=" ".join(word.text for word in opening), opening_at=opening[0].start)

    def span_in(self, episode: Episode) -> tuple[float, float]:
        """Return its start and end in seconds, moved along with its words if the episode was cut anew."""
        start, end = self.span(episode.duration)
        wanted = list(map(normalize_word, self.opening.split()))
        spoken = [normalize_word(word.text) for word in episode.words] if wanted else []
        found = [at for at, text in enumerate(spoken) if text == wanted[0] and spoken[at : at + len(wanted)] == wanted]
        shift = episode.words[found[0]].start - self.opening_at if len(found) == 1 else 0.0
        return (start + shift, end + shift) if abs(shift) > _MIN_SHIFT_S else (start, end)


def is_same_stretch(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether two starts and ends are those of one clip, but for a few words at either end."""
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared >= _MIN_SHARED * max(one[1] - one[0], other[1] - other[0])


@dataclass(frozen=True)
class _Named:
    name: str
    fingerprint: str


@dataclass(frozen=True)
class _Stored:
    format: object = 1
    posted: tuple[Annotated[Mark, table_of(Mark), IN_ORDER], ...] = ()
    episodes: tuple[Annotated[_Named, table_of(_Named)], ...] = ()


_STORED: TypeAdapter[_Stored] = TypeAdapter(Annotated[_Stored, table_of(_Stored)])


class _Marks:
    """One file's text, parsed."""

    def __init__(self, text: str, path: Path) -> None:
        with errors_naming(path):
            values = parse_toml(text)
        check_format(path, values.get("format", 1), _FORMAT)
        stored = validated(_STORED, values, path)
        self.text, self.marks = text, stored.posted
        self.episodes = Register()
        for entry in stored.episodes:
            if fingerprint := Fingerprint.parse(entry.fingerprint):
                self.episodes.add(folded(entry.name), Known(fingerprint))

    def is_untied(self, name: str) -> bool:
        return folded(name) not in self.episodes.known

    def of(self, fingerprint: Fingerprint, names: Sequence[str]) -> list[Mark]:
        own = {*self.episodes.matching(fingerprint), *map(folded, filter(self.is_untied, names))}
        return [mark for mark in self.marks if (bool(names) if mark.episode is None else folded(mark.episode) in own)]


def read_marks(folder: Path, fingerprint: Fingerprint, names: Sequence[str] = ()) -> list[Mark]:
    """Return a folder's marks of one episode.

    Args:
        folder: Where to look for the file.
        fingerprint: The episode's.
        names: Its id and its files' names, if this is its own folder. Without them, only the fingerprint counts.
    """
    return _read(folder / FILE).of(fingerprint, names)


def add_marks(folder: Path, fingerprint: Fingerprint, names: Sequence[str], marks: Iterable[Mark] = ()) -> Path:
    """Add the marks that the folder's file lacks, and tie to the episode those that only name it. Return the file.

    Args:
        folder: Where the file is kept.
        fingerprint: The episode's.
        names: Its id first, and then its files' names.
        marks: Its posted clips.
    """
    path, marks = folder / FILE, list(marks)
    if _additions(_read(path), fingerprint, names, marks):
        with _sole_writer_of(path):
            stored = _read(path)
            text, replaced = _FORMAT_LINE.subn(f"format = {_FORMAT}", stored.text, count=1)
            text = text if replaced else f"format = {_FORMAT}\n{text}"
            text += _additions(stored, fingerprint, names, marks)
            _Marks(text, path)  # a file that was rewritten by hand may not take more tables
            write_toml(path, text)
    return path


def remove_marks(folder: Path, fingerprint: Fingerprint, names: Sequence[str], unwanted: Callable[[Mark], bool]) -> int:
    """Remove the unwanted among a folder's marks of one episode, and return how many. See `read_marks`.

    A mark that names no episode is of all the folder's episodes, and stays.
    """
    path = folder / FILE

    def places(stored: _Marks) -> list[int]:
        own = stored.of(fingerprint, names)
        return [
            at for at, mark in enumerate(stored.marks) if mark.episode is not None and mark in own and unwanted(mark)
        ]

    if not places(_read(path)):
        return 0
    with _sole_writer_of(path):
        stored = _read(path)
        found = places(stored)
        text = without_tables(stored.text, "posted", found)
        if len(_Marks(text, path).marks) != len(stored.marks) - len(found):
            raise RhapsodyError(f"{path} does not give each mark its own [[posted]] table. Remove this one by hand.")
        write_toml(path, text)
    return len(found)


def _sole_writer_of(path: Path) -> AbstractContextManager[None]:
    return sole_writer(path.with_name(".rhapsody.posted.lock"), f"Another run is writing to {path}.")


def _additions(stored: _Marks, fingerprint: Fingerprint, names: Sequence[str], marks: Sequence[Mark]) -> str:
    own = stored.of(fingerprint, names)
    known = {(mark.start, mark.end) for mark in own}
    new = {(mark.start, mark.end): mark for mark in marks if (mark.start, mark.end) not in known}
    to_tie = [mark.episode for mark in own if mark.episode is not None and stored.is_untied(mark.episode)]
    tables = []
    if new:
        episode_id = whole_text(names[0])
        choices = chain([episode_id], (f"{episode_id} ({copy})" for copy in count(2)))
        matching = stored.episodes.matching(fingerprint)
        name = next(name for name in choices if stored.is_untied(name) or folded(name) in matching)
        to_tie += [name] if stored.is_untied(name) else []
        tables = [_table("posted", {"episode": name} | asdict(replace(mark, episode=name))) for mark in new.values()]
    ties = [_table("episodes", {"name": name, "fingerprint": str(fingerprint)}) for name in dict.fromkeys(to_tie)]
    return "".join([*tables, *ties])


def _table(name: str, values: dict[str, object]) -> str:
    # A JSON string or number is TOML too, but for this one escape.
    texts = {key: json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f") for key, value in values.items()}
    return f"\n[[{name}]]\n" + "".join(f"{key} = {text}\n" for key, text in texts.items() if values[key] is not None)


def _read(path: Path) -> _Marks:
    if not path.is_file():
        return _Marks(f"# Clips that are not offered again.\nformat = {_FORMAT}\n", path)
    status = path.stat()
    return _read_once(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


# Every episode of a folder asks for the same file.
@lru_cache(maxsize=16)
def _read_once(path: Path, _status: tuple[int, ...]) -> _Marks:
    return _Marks(read_text(path), path)
