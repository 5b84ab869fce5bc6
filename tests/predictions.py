"""Episodes with predictions that a test chooses, in place of the passage model's and the sentence network's."""

import numpy as np
from scipy.special import logit

from rhapsody_model.models.modeling_passage import WordPredictions
from rhapsody_studio.text.annotation import AnnotatedEpisode

_ORDINARY = {"advert": 0.001, "housekeeping": 0.001, "opening": 0.5, "closing": 0.5, "postable": 0.3, "quotable": 0.05}


def words_in(episode, passage):
    """Return the slice of an episode's words that spells a passage."""
    texts, wanted = [word.text for word in episode.words], passage.split()
    first = next(at for at in range(len(texts)) if texts[at : at + len(wanted)] == wanted)
    return slice(first, first + len(wanted))


def with_predictions(episode, skip_phrases=None, **passages):
    """Annotate an episode as ordinary talk, but for passages: `advert={"Buy socks.": 0.9}`."""
    count = len(episode.words)
    values = {name: np.full(count, ordinary) for name, ordinary in {**_ORDINARY, "pick": 0.0}.items()}
    for name, by_passage in passages.items():
        for passage, value in by_passage.items():
            values[name][words_in(episode, passage)] = value
    by_word = {name: column for name, column in values.items() if name != "quotable"}
    marks, cases = np.tile([1.0, 0, 0, 0], (count, 1)), np.tile([1.0, 0, 0], (count, 1))
    predictions = WordPredictions(marks, cases, **by_word, states=np.empty((count, 0)))
    annotated = AnnotatedEpisode(episode, predictions, skip_phrases or {})
    bounds = annotated.word_bounds
    means = {name: np.add.reduceat(values[name], bounds[:-1]) / np.diff(bounds) for name in _ORDINARY}
    vars(annotated.thoughts)["logits"] = {name: logit(mean) for name, mean in means.items()}
    return annotated
