"""The index of a folder or a feed: the best moments across its episodes, and a link to each report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.selection import Selection
from rhapsody_studio.rendering.pages.page import page

_BEST = 12
_VIDEO = re.compile(r"\.(\d+)x(\d+)(?:-\d+)?\.mp4$")


@dataclass(frozen=True)
class Moment:
    """A clip as the index shows it."""

    start: float
    score: float
    title: str
    text: str
    file: str
    """Its sound, or else its captions."""
    length: float | None = None
    """In seconds. Release 0.1.0 stored none."""
    videos: dict[str, str] = field(default_factory=dict)
    """Its files, by their shapes."""


@dataclass(frozen=True)
class IndexEntry:
    """What the index needs of an episode. Its results folder keeps this, and the names of files are from there."""

    title: str
    duration: float
    report: str
    moments: list[Moment]

    @classmethod
    def of(cls, selection: Selection, report: str, files: Sequence[Sequence[str]]) -> "IndexEntry":
        """Return the entry for a selection. `files` names what was written for each clip."""
        moments = [
            Moment(clip.start, clip.score, clip.title, clip.text, names[0], clip.length, _videos(names))
            for clip, names in zip(selection.clips, files, strict=True)
        ]
        return cls(selection.title, selection.episode.duration, report, moments)


def _videos(names: Sequence[str]) -> dict[str, str]:
    return {":".join(shape.groups()): name for name in names if (shape := _VIDEO.search(name))}


def way_to_index(folder: OutputFolder) -> str | None:
    """Return the relative path to the index that lists a folder's results, or those that they were edited from."""
    if folder.recall("in_index"):
        return "../index.html"
    is_edited = folder.recall("owner") == "render"
    return "../../index.html" if is_edited and OutputFolder(folder.path.parent).recall("in_index") else None


def index_page(title: str, entries: Mapping[str, IndexEntry]) -> str:
    """Return the page's HTML. `entries` go by the name of their folder."""
    moments = [(folder, moment) for folder, entry in entries.items() for moment in entry.moments]
    best = sorted(moments, key=lambda pair: -pair[1].score)[:_BEST]
    return page("index", title=title, entries=entries, best=best)
