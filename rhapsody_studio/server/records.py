"""What pages are told of tasks, edits and episodes, as JSON."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils import cache
from rhapsody_studio.api.studio import playing
from rhapsody_studio.api.studio.editing import Editor, EditState
from rhapsody_studio.api.studio.exporting import episode_files, files_of_clips
from rhapsody_studio.api.studio.library import analysed_at
from rhapsody_studio.api.studio.review import STYLE_FILES, Review
from rhapsody_studio.api.studio.studio import Studio
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.rendering import SHAPES
from rhapsody_studio.rendering.notes import Notes
from rhapsody_studio.rendering.pages.page import link
from rhapsody_studio.show.style import Style


def api_url(key: str) -> str:
    """Return the address that an episode's routes are under."""
    return f"/api/episodes/{key}"


def task_record(studio: Studio, task: Task) -> dict[str, Any]:
    """Return a task, and how far it has got."""
    is_running = task.status == "running"
    return {
        "id": task.id,
        "kind": task.kind,
        "title": task.title,
        "episode": task.episode,
        "status": task.status,
        "stage": ("Stopping" if task.is_stopping else task.stage) if is_running else "",
        "fraction": task.fraction if is_running else None,
        "secondsLeft": studio.queue.expected_seconds(task),
        "error": task.error,
        "warnings": list(map(studio.root.describe, task.warnings)),
        "clips": task.arguments.get("clips", []),
    }


def episode_record(studio: Studio, key: str, notes: Notes) -> dict[str, Any]:
    """Return an episode's entry in the list."""
    return {
        "key": key,
        "title": notes.index.title,
        "duration": notes.index.duration,
        "folder": studio.root.name_of(notes.folder),
        "analysedAt": analysed_at(notes),
        "scores": notes.highlights.get("scores", []),
        "bestClip": notes.index.moments[0].title if notes.index.moments else "",
    }


def state_record(review: Review, state: EditState) -> dict[str, Any]:
    """Return an episode's edits, with the files that are up to date with them."""
    files = files_of_clips(review, state.edits)
    return {
        "revision": state.revision,
        "analysis": cache.key(review.state),
        "edits": state.edits,
        "canUndo": state.can_undo,
        "canRedo": state.can_redo,
        "files": {clip_id: _file_records(review, paths) for clip_id, paths in files.items()},
        "folder": review.root.name_of(review.exports),
    }


def media_url(review: Review) -> str | None:
    """Return the address of what plays best of an episode, if anything does. An address never changes its file."""
    if review.selection.episode.media is None:
        return None
    return f"{api_url(review.key)}/{'playable' if playing.copy_of(review) else 'media'}"


def review_record(review: Review) -> dict[str, Any]:
    """Return all that the review page needs beside the analysis."""
    warnings = []
    try:
        style = review.style()
    except RhapsodyError as error:
        style = Style()
        warnings.append(review.root.describe(error))
    playability = playing.playability_of(review) if review.selection.episode.media else None
    has = {"font": True, "logo": style.logo, "cover": style.cover or (playability and playability.has_cover)}
    files = {key: f"{api_url(review.key)}/style/{key}" if has[key] else None for key in STYLE_FILES}
    return {
        "api": api_url(review.key),
        "media": media_url(review),
        "mediaNote": review.why_no_recording,
        "hasPicture": bool(playability and playability.has_picture),
        "needsCopy": bool(playability and playability.needs_copy and not playing.copy_of(review)),
        "warnings": warnings,
        "shapes": list(SHAPES),
        "style": {key.name: getattr(style, key.name) for key in fields(style)} | files,
        "trailer": _file_records(review, episode_files(review, "trailer")),
        "chapterFiles": _file_records(review, episode_files(review, "chapters")),
        "state": state_record(review, Editor(review).state()),
    }


def _file_records(review: Review, paths: list[Path]) -> list[dict[str, str]]:
    """A file that is made again gets a new address, so that no player goes on with the old one."""
    names = {path: link(path.relative_to(review.results).as_posix()) for path in paths if path.is_file()}
    return [
        {"name": path.name, "url": f"{api_url(review.key)}/files/{name}?version={path.stat().st_mtime_ns}"}
        for path, name in names.items()
    ]
