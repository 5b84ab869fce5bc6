"""Further clips of an episode, and cuts in a clip. These read it with the models, so they run in a worker."""

from bisect import bisect_right
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from rhapsody_dataset.utils.files import whole_text
from rhapsody_studio.api.options import HighlightOptions
from rhapsody_studio.api.studio.edits import clip_of
from rhapsody_studio.api.studio.history import Record
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.review import Review
from rhapsody_studio.api.studio.root import Root
from rhapsody_studio.clips.selection import Clip

if TYPE_CHECKING:
    from rhapsody_studio.clips.picker import Picker

_TOPIC_CLIPS = 5


def clips_on_topic(root: Root, key: str, topic: str) -> list[Clip]:
    """Return the best passages about a subject that have not been posted. There may be none."""
    from rhapsody_studio.clips.picker import NoClipError

    HighlightOptions(topic=topic)  # refuses what is no topic
    review = Review(Library(root), key)
    settings, selection = review.settings, review.selection
    excluded = [*settings.excluded(selection.names, selection.episode.duration), *review.marks().values()]
    try:
        return _picker(review).best(
            _TOPIC_CLIPS,
            min_seconds=settings.min_seconds,
            max_seconds=settings.max_seconds,
            excluded=excluded,
            topic=whole_text(topic),
        )
    except NoClipError:
        return []


def clip_around(root: Root, key: str, seconds: float) -> Clip:
    """Return the best clip that holds the word spoken at a time or, failing that, its sentence and the next ones."""
    from rhapsody_studio.clips.picker import NoClipError
    from rhapsody_studio.summaries.titles import title_of
    from rhapsody_studio.summaries.writing.passages import Passage

    review = Review(Library(root), key)
    settings, episode, picker = review.settings, review.selection.episode, _picker(review)
    word = max(bisect_right([word.start for word in picker.annotated.episode.words], seconds) - 1, 0)
    never = settings.excluded(review.selection.names, episode.duration, posted=False)
    try:
        return picker.around(word, min_seconds=settings.min_seconds, max_seconds=settings.max_seconds, excluded=never)
    except NoClipError:  # the user has heard this moment, and asked for it
        sentences = picker.annotated.sentences
        first, *later = sentences[int(picker.annotated.word_bounds.searchsorted(word, "right")) - 1 :]
        own = [first, *(each for each in later if each.end - first.start <= settings.min_seconds)]
        title = title_of(Passage.of(picker.annotated, own))
        return clip_of({"start": first.start, "end": own[-1].end, "title": title}, review.selection)


def tightened(root: Root, key: str, clip: Record) -> Clip:
    """Return a clip with its fillers and long pauses cut out, and its words timed by the sound."""
    from rhapsody_studio.clips.tightening import tighten

    selection = Review(Library(root), key).selection
    return tighten(replace(selection, clips=[clip_of(clip, selection)], runners_up=[])).clips[0]


def _picker(review: Review) -> "Picker":
    return _picker_of(review.root, review.key, (review.state, repr(review.settings.skip)))


@lru_cache(maxsize=2)
def _picker_of(root: Root, key: str, _state: object) -> "Picker":
    from rhapsody_studio.clips.picker import Picker
    from rhapsody_studio.text.annotation import annotate

    review = Review(Library(root), key)
    annotated = annotate(review.selection.episode, review.settings.skip)
    # Messages should name the episode, not its selection's file.
    episode = replace(annotated.episode, origin=review.selection.title)
    return Picker(replace(annotated, episode=episode))
