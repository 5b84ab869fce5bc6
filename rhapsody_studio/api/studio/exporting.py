"""Rendering an episode's edited clips into the `edited` folder of its results, and the files that pages may offer."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.api.options import shapes_of
from rhapsody_studio.api.studio.editing import Editor
from rhapsody_studio.api.studio.edits import edited_selection, kept_ids
from rhapsody_studio.api.studio.history import Record
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.review import Review, lasting_hash
from rhapsody_studio.api.studio.root import NotFoundError, Root
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.rendering.cutting import current_files
from rhapsody_studio.rendering.rewriting import rewrite_results

# No page is among them, since one that was served here could act as the user.
_MEDIA_TYPES = {
    ".mp3": "audio/mpeg",
    ".mp4": "video/mp4",
    ".vtt": "text/vtt",
    ".json": "application/json",
    **dict.fromkeys([".srt", ".txt", ".csv", ".xml", ".otio", ".edl", ".fcpxml"], "text/plain"),
}


def export_task(review: Review, revision: str, clip_ids: Sequence[str] | None, shapes: Sequence[str]) -> Task:
    """Return the task that renders a revision's clips, or some of them. Later edits do not change it."""
    edits = Editor(review).pin(revision)
    kept = kept_ids(edits)
    wanted = kept if clip_ids is None else list(clip_ids)
    if not wanted or not set(wanted) <= set(kept):
        raise RhapsodyError("There is no such clip to export. Add one, or restore one that was dropped.")
    if shapes or review.selection.media_hash:
        review.recording()
        review.style()
    arguments = {
        "key": review.key,
        "media_sha256": review.selection.media_hash,
        "edits": edits,
        "clips": wanted,
        "shapes": shapes_of(shapes),
    }
    return Task("export", review.selection.title, arguments, review.key)


def export_again(review: Review, earlier: Task) -> Task:
    """Return the task that renders an `export_task`'s clips as they are now, so that no later export is undone."""
    state = Editor(review).state()
    clip_ids = [clip_id for clip_id in kept_ids(state.edits) if clip_id in earlier.arguments["clips"]]
    return export_task(review, state.revision, clip_ids, earlier.arguments["shapes"])


def export(root: Root, arguments: dict[str, Any]) -> None:
    """Do an `export_task`, in a worker. A clip's files replace its earlier ones, and a dropped clip's are deleted."""
    review = Review(Library(root), arguments["key"])
    if arguments["media_sha256"] and lasting_hash(review.recording()) != arguments["media_sha256"]:
        raise RhapsodyError(f"{review.recording()} has changed since these clips were chosen. Analyse it again.")
    selection = edited_selection(review.selection, arguments["edits"])
    only = [at for at, clip_id in enumerate(kept_ids(arguments["edits"])) if clip_id in arguments["clips"]]
    # What was posted stays even if it is dropped. Only a new version of it takes its place.
    kept_starts = {clip.start for clip in selection.clips}
    posted_starts = {span.start for span in review.marks().values()} - kept_starts
    root.check_links(review.exports)
    with OutputFolder(review.exports) as folder:
        folder.claim("render")
        rewrite_results(selection, folder, review.style(), arguments["shapes"], posted_starts, only=only)


def files_of_clips(review: Review, edits: Record) -> dict[str, list[Path]]:
    """Return, by id, each kept clip's files that are up to date with it: exported ones, or else the analysis's."""
    found: dict[str, dict[str, Path]] = {clip_id: {} for clip_id in kept_ids(edits)}
    with suppress(RhapsodyError):  # the page says what is wrong with the settings
        selection, style = edited_selection(review.selection, edits), review.settings.style
        for folder in filter(review.library.notes_in, (review.results, review.exports)):
            names_of_clips = current_files(selection, OutputFolder(folder), style)
            for files, names in zip(found.values(), names_of_clips, strict=True):
                files |= {Path(name).name.partition(".")[2]: folder / name for name in names}
    return {clip_id: list(files.values()) for clip_id, files in found.items()}


def episode_files(review: Review, stem: str) -> list[Path]:
    """Return the files of the whole episode whose names start with `stem`, such as "trailer", sound first."""
    return [review.results / name for name in review.notes.written if name.startswith(stem)]


def written_file(review: Review, name: str) -> tuple[Path, str]:
    """Return a file that was written for an episode, by its name from the results folder, with its media type."""
    path = review.results / name
    for folder in filter(review.library.notes_in, (review.results, review.exports)):
        is_written = any(path == folder / own for own in OutputFolder(folder).names)
        if is_written and path.suffix in _MEDIA_TYPES and review.root.holds(path) and path.is_file():
            return path, _MEDIA_TYPES[path.suffix]
    raise NotFoundError("That file is no longer there. Export the clip again.")
