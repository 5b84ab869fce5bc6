"""An episode's page, as the offline report and as the studio's review. Its script builds it from the selection."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from rhapsody_dataset import DOUBTFUL
from rhapsody_dataset.media import probe
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.speaker_labels import is_placeholder
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.files import slug
from rhapsody_studio.clips.selection import Selection
from rhapsody_studio.clips.selection_file import MAX_CLIP_S, MIN_CLIP_S
from rhapsody_studio.rendering import SHAPES
from rhapsody_studio.rendering.pages.page import link, page
from rhapsody_studio.show.style import Style
from rhapsody_studio.summaries.show_notes import chapter_lines, show_notes

# The rest of a style names files, which a report must not, or is more than its sketch of a video draws.
_SKETCHED_STYLE = ("text_color", "highlight_color", "background_color", "title")


class ReportFiles(NamedTuple):
    """The names of the files that a report links. A clip's and the trailer's start with the sound, if there is one."""

    clips: list[list[str]]
    trailer: list[str]
    chapters: list[str]


def episode_report(
    selection: Selection,
    record: dict[str, Any],
    files: ReportFiles,
    style: Style | None = None,
    index: str | None = None,
) -> str:
    """Return the HTML of a report, which opens as a file and saves its edits as a selection.

    Args:
        selection: What it shows.
        record: The selection's stored form.
        files: What was written beside it.
        style: How the show's videos look.
        index: The way to the index that lists the episode, if one does.
    """
    media, style = selection.episode.media, style or Style()
    report = {
        "media": link(record["source"]) if media else None,
        "hasPicture": media is not None and probe(media).picture is not None,
        "style": {key: getattr(style, key) for key in _SKETCHED_STYLE},
        "files": [_linked(names) for names in files.clips],
        "stem": slug(selection.episode.id) or "episode",
        # The browser keeps a report's edits under its `digest`, and finds those of the episode's others by `episode`.
        "digest": cache.key(record),
        "episode": cache.key(selection.media_hash or [selection.episode.id, selection.episode.duration]),
    }
    return _page(selection, record, _linked(files.trailer), _linked(files.chapters), report=report, index=index)


def review_page(selection: Selection, record: dict[str, Any], *, studio: Mapping[str, Any]) -> str:
    """Return the HTML of the studio's page for an episode.

    Args:
        selection: The episode as it was analysed.
        record: The selection's stored form.
        studio: What the script needs of the server: its `api`, the `state` of the edits, the `media` and the `style`.
    """
    return _page(selection, record, studio["trailer"], studio["chapterFiles"], studio=studio)


def _linked(names: Sequence[str]) -> list[dict[str, str]]:
    return [{"name": PurePosixPath(name).name, "url": link(name)} for name in names]


def _page(
    selection: Selection,
    record: dict[str, Any],
    trailer: Sequence[Mapping[str, str]],
    chapter_files: Sequence[Mapping[str, str]],
    *,
    report: Mapping[str, Any] | None = None,
    studio: Mapping[str, Any] | None = None,
    index: str | None = None,
) -> str:
    words = selection.episode.words
    data = {
        "selection": record,
        "sentenceStarts": [sentence.start for sentence in split_sentences(words)],
        "placeholders": sorted(filter(is_placeholder, {word.speaker for word in words if word.speaker})),
        "doubtful": DOUBTFUL,
        "clipSeconds": {"least": MIN_CLIP_S, "most": MAX_CLIP_S},
        "texts": {
            "notes": show_notes(selection.summary, selection.takeaways, selection.chapters),
            "chapters": chapter_lines(selection.chapters),
        },
        "report": report,
        "studio": studio,
    }
    return page(
        "review",
        title=selection.title,
        nav="episodes" if studio else None,
        selection=selection,
        has_audio=selection.media_hash is not None,
        shapes=SHAPES,
        trailer=trailer,
        chapter_files=chapter_files,
        index=index,
        data=data,
    )
