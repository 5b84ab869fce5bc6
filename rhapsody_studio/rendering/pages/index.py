"""The index of a folder or a feed: the best moments across its episodes, and a link to each report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rhapsody_studio.clips.selection import Selection
from rhapsody_studio.rendering.pages.old_page import page

_BEST = 12


@dataclass(frozen=True)
class Moment:
    """A clip as the index shows it."""

    start: float
    score: float
    title: str
    text: str
    file: str
    """Its sound, or else its captions."""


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
            Moment(clip.start, clip.score, clip.title, clip.text, names[0])
            for clip, names in zip(selection.clips, files, strict=True)
        ]
        return cls(selection.title, selection.episode.duration, report, moments)


def index_page(title: str, entries: Mapping[str, IndexEntry]) -> str:
    """Return the page's HTML. `entries` go by the name of their folder."""
    moments = [(folder, moment) for folder, entry in entries.items() for moment in entry.moments]
    best = sorted(moments, key=lambda pair: -pair[1].score)[:_BEST]
    return page("index.html", title=title, entries=entries, best=best)
