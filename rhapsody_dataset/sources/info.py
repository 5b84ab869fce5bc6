"""The ID.info.json that yt-dlp saves beside a download."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rhapsody_dataset.episode import MAX_DURATION_S, Chapter, Episode
from rhapsody_dataset.replay import graph_from_heatmap
from rhapsody_dataset.sources.local import EpisodeFiles
from rhapsody_dataset.sources.retention import read_retention
from rhapsody_dataset.utils.documents import errors_naming, parse_json
from rhapsody_dataset.utils.errors import RhapsodyError
from rhapsody_dataset.utils.files import whole_text
from rhapsody_dataset.utils.text_files import read_text


def describe(files: EpisodeFiles) -> Episode:
    """Return what is known before any speech is read: an episode with no words, and duration 0 if unknown."""
    blank = Episode(id=files.stem, duration=0.0, words=(), origin=str(files.origin), media=files.media)
    if listed := files.listed:
        blank = replace(
            blank,
            id=listed.id,
            title=listed.title,
            description=listed.description,
            channel=listed.show,
            channel_id=listed.show_id,
        )
    episode = _with_info(blank, files.info) if files.info else blank
    if files.retention and episode.graph is None:
        return replace(episode, graph=read_retention(files.retention), graph_kind="retention")
    return episode


def _with_info(blank: Episode, path: Path) -> Episode:
    try:
        with errors_naming(path):
            return _filled(blank, parse_json(read_text(path)))
    except KeyError as error:
        raise RhapsodyError(f"{path} has an entry without its {error} field.") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise RhapsodyError(f"{path} is not a usable info file: {error!s:.200}.") from None


def _filled(blank: Episode, info: dict[str, Any]) -> Episode:
    def text(*keys: str) -> str | None:
        return next((whole_text(str(info[key])) for key in keys if info.get(key) not in (None, "")), None)

    heatmap = info.get("heatmap")
    graph = graph_from_heatmap(heatmap) if heatmap else None
    duration = float(info.get("duration") or max((point.get("end_time", 0) for point in heatmap or ()), default=0))
    if not 0 <= duration <= MAX_DURATION_S:
        raise ValueError(f"its duration is not between 0 and {MAX_DURATION_S // 3600} hours")
    chapters = [
        Chapter(float(entry["start_time"]), whole_text(str(entry.get("title") or "")))
        for entry in info.get("chapters") or ()
    ]
    if not all(0 <= chapter.start <= MAX_DURATION_S for chapter in chapters):
        raise ValueError(f"a chapter in it does not start between 0 and {MAX_DURATION_S // 3600} hours")
    categories, views, cast = info.get("categories"), info.get("view_count"), info.get("cast")
    return replace(
        blank,
        id=text("id") or blank.id,
        duration=duration,
        title=text("title") or "",
        language=text("language"),
        graph=graph,
        chapters=tuple(sorted(chapters)),
        description=text("description") or "",
        people=tuple(whole_text(str(name)) for name in cast) if isinstance(cast, list) else (),
        authors=text("creator", "channel", "uploader") or "",
        channel=text("channel", "uploader"),
        channel_id=text("channel_id"),
        playlist_id=text("playlist_id"),
        category=whole_text(str(categories[0])) if isinstance(categories, list) and categories else None,
        view_count=int(views) if isinstance(views, int | float) and 0 <= views < 2**63 else None,
    )
