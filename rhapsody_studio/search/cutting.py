"""A hit as a clip: its matching sentence, with the start and the end that let it stand alone."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rhapsody_dataset import Episode, RhapsodyError, cache
from rhapsody_dataset.files import slug
from rhapsody_dataset.segments import mean_scores
from rhapsody_dataset.sentences import split_sentences
from rhapsody_studio.analysis import ready_to_cut
from rhapsody_studio.clips.picker import candidates, ratings_of
from rhapsody_studio.clips.script import Span
from rhapsody_studio.clips.titles import title_of
from rhapsody_studio.folder import OutputFolder
from rhapsody_studio.results import write_results
from rhapsody_studio.search.hits import Hit
from rhapsody_studio.search.rows import words_of
from rhapsody_studio.search.store import Index
from rhapsody_studio.search.windows import STEP_S
from rhapsody_studio.selection import Clip, Selection
from rhapsody_studio.settings import Settings, load_settings, nearest_config


def indexed_episode(index: Index, episode_id: str, title: str = "") -> tuple[Episode, list[float], Path]:
    """Return an episode as it was indexed, with its scores and its file."""
    about = index.episodes()[episode_id]
    rows = index.rows_of(episode_id, ["text", "voices", "times", "speakers"])
    # A word is in two windows, and is taken from the one that starts in its own minute.
    words = [word for row in rows for word in words_of(row) if word.start // STEP_S == row["minute"]]
    source = (index.path / about["source"]).resolve()
    media = source if about["has_media"] else None
    episode = Episode(
        episode_id, about["duration"], tuple(words), str(source), title, media=media, word_timed=about["word_timed"]
    )
    return episode, about["scores"], source


def cut(index: Index, hit: Hit, query: str, out: Path | None, shapes: Sequence[str]) -> Path:
    """Write the clip as `rhapsody highlights` would, and return its report."""
    named = index.episodes()[hit.episode]["config"]
    config = index.path / named if named else nearest_config(hit.source.parent) or nearest_config(Path())
    settings = load_settings(hit.source.parent, config)
    selection = _selection(index, hit, settings)
    name = f"{slug(hit.title, 30)}-{slug(query, 30)}-{int(selection.clips[0].start)}s.highlights"
    folder = OutputFolder(out or Path(name))
    folder.claim("search", hit.episode)
    return write_results(selection, folder, settings.style, shapes)


def _selection(index: Index, hit: Hit, settings: Settings) -> Selection:
    episode, scores, source = indexed_episode(index, hit.episode, hit.title)
    if episode.media and not (source.is_file() and source.stat().st_size == index.episodes()[hit.episode]["bytes"]):
        raise RhapsodyError(f"{source} has moved or changed since it was indexed. Index it again.")
    match = hit.sentences[hit.match]
    place = max(bisect_left([word.start for word in episode.words], (match.start + match.end) / 2) - 1, 0)
    episode = ready_to_cut(episode)
    moment = episode.words[place]
    reach = 2 * settings.max_seconds
    sentences = [
        s for s in split_sentences(episode.words) if moment.start - reach < s.end and s.start < moment.end + reach
    ]
    wanted = next(at for at, sentence in enumerate(sentences) if moment in sentence.words)
    never = settings.excluded(index.episodes()[hit.episode]["names"], episode.duration, posted=False)
    firsts, lasts = candidates(sentences, [Span(*span) for span in never], settings.min_seconds, settings.max_seconds)
    around = (firsts <= wanted) & (wanted <= lasts)
    if not around.any():
        lengths = f"{settings.min_seconds:g} to {settings.max_seconds:g} s"
        raise RhapsodyError(f"That moment of {source} lies in no {lengths} of steady speech that may be clipped.")
    best = int(np.argmax(ratings_of(sentences, firsts[around], lasts[around])))
    held = sentences[firsts[around][best] : lasts[around][best] + 1]
    start, end = held[0].start, held[-1].end
    score = round(float(mean_scores(scores, episode.duration, start, end)), 4)
    clip = Clip(start, end, score, title_of(held), tuple(word for sentence in held for word in sentence.words))
    return Selection(episode, scores, [clip], source, cache.content_hash(source) if episode.media else None)
