"""A dataset row: all that a model needs. Columns keep the names of the authors' `yhpark/rhapsody`."""

from typing import Any

from rhapsody_dataset.episode import Episode
from rhapsody_dataset.replay import MAX_HIGHLIGHTS, THRESHOLD, highlight_indices
from rhapsody_dataset.segments import segment_texts

FORMAT = 1
"""The version of a stored row, kept in its `metadata`."""

WORD_COLUMNS = ("transcript", "segment_texts")
"""The columns that hold what was said. A dataset without words lacks them."""

Row = dict[str, Any]


def to_row(episode: Episode, *, threshold: float = THRESHOLD, limit: int = MAX_HIGHLIGHTS) -> Row:
    """Return the row of an episode. `gt` and `highlights` are None where it has no replay graph."""
    graph = episode.graph
    return {
        "vid": episode.id,
        "cid": channel_key(episode),
        "plid": episode.playlist_id,
        "title": episode.title,
        "category": episode.category,
        "duration": episode.duration,
        "metadata": {
            "format": FORMAT,
            "language": episode.language,
            "channel": episode.channel,
            "description": episode.description,
            "view_count": episode.view_count,
            "chapters": [chapter._asdict() for chapter in episode.chapters],
        },
        "gt": list(graph) if graph else None,
        "label_kind": episode.graph_kind if graph else None,
        "highlights": highlight_indices(graph, threshold=threshold, limit=limit) if graph else None,
        "transcript": [
            {"text": word.text, "start": word.start, "end": word.end, "speaker": word.speaker} for word in episode.words
        ],
        "segment_texts": segment_texts(episode.words, episode.duration),
        "segment_summaries": None,
        "entire_summary": None,
        "summary_model": None,
    }


def channel_key(episode: Episode) -> str | None:
    """Return what tells the episode's show from others: its channel's id, or else its name."""
    return episode.channel_id or episode.channel
