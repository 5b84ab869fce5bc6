"""An episode's report. The page's script builds it from the selection, and saves that again in the same form."""

from itertools import accumulate
from typing import Any, NamedTuple

from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.utils.files import slug
from rhapsody_studio.clips.selection import Selection
from rhapsody_studio.clips.selection_file import MAX_CLIP_S
from rhapsody_studio.rendering.pages.old_page import link, page

_SCRIPTS = ("episode.js", "player.js", "curve.js", "captions.js", "clips.js", "transcript.js")


class ReportFiles(NamedTuple):
    """The names of the files that a report links. A clip's and the trailer's start with the sound, if there is one."""

    clips: list[list[str]]
    trailer: list[str]
    chapters: list[str]


def episode_report(selection: Selection, record: dict[str, Any], files: ReportFiles) -> str:
    """Return the page's HTML. `record` is the selection's stored form."""
    data = {
        "selection": record,
        "sentenceEnds": list(accumulate(len(sentence.words) for sentence in split_sentences(selection.episode.words))),
        "audio": link(record["source"]) if selection.episode.media else None,
        "files": [[link(name) for name in names] for names in files.clips],
        "saveAs": f"{slug(selection.episode.id) or 'episode'}.selection.json",
        "maxClipSeconds": MAX_CLIP_S,
    }
    return page("episode.html", _SCRIPTS, title=selection.title, selection=selection, files=files, data=data)
