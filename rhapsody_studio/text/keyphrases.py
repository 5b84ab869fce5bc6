"""What a stretch of talk is about: the names of things that it says far more often than speech usually does."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from math import log
from pathlib import Path

import numpy as np

from rhapsody_dataset import Sentence
from rhapsody_dataset.speaker_labels import is_placeholder

WORD_RATES = Path(__file__).parent / "shipped" / "word_rates.tsv"
"""How often common words are said, per million. ../summaries/shipped/README.md gives their source."""

_UNLISTED_RATE = 2e-6
_MAX_WORDS = 3
_MAX_CANDIDATES = 60
_EDGE_PUNCTUATION = re.compile(r"^[\W_]+|[^\w+#]+$")
FUNCTION_WORDS = frozenset(
    """a about above actually after again against all almost alright already also always am amazing an and another
    any anybody anyone anything anyway are aren't around as at awesome back bad basically be because been before
    being better between big bit both bunch but by can can't cannot come comes coming cool could couldn't couple
    course day days definitely did didn't different do does doesn't doing don't done down during each easy
    either else enough episode especially even ever every everybody everyone everything exactly example excited
    favorite feel few find fine first folks for from fun get gets getting give go goes going gonna good got
    gotta great guess guy guys had has have haven't having he he's hello her here here's hey hi him his honestly
    how huge i i'd i'll i'm i've if important in instead interesting into is isn't it it'll it's its itself just
    kind kinda know last least less let let's like listeners literally little look looking lot lots love made
    make makes making man many may maybe me mean might mm-hmm more most much must my myself need needs never new
    next nice no nobody not nothing now obviously of off oh ok okay on once one ones only or other others our
    out over own part particular people person podcast point pretty probably put question quick quite rather
    real really right said same say saying says see sense she she's should show since so some somebody someone
    something sometimes sort specific still stuff such super sure take talk talked talking tell than thank
    thanks that that's the their them themselves then there there's these they they'll they're they've thing
    things think thinking this those though thought three through time times to today ton too totally try trying
    two type uh uh-huh um under until up us use used uses using very wanna want wanted wants was wasn't way ways
    we we'd we'll we're we've week well went were what what's whatever when where whether which while who who's
    whole why will with within without won't work working works would wouldn't wow yeah year years yep yes yet
    you you'd you'll you're you've your yourself""".split()
)
_BEFORE_A_NOUN = frozenset(
    "a an the of about with your our my their his her its in for on into from between use using called some".split()
)

Key = tuple[str, ...]
"""A phrase's words as they are compared: in lower case, with the last in the singular."""


def without_punctuation(word: str) -> str:
    """Return a word without the punctuation around it. "C++", "Node.js" and "don't" stay whole."""
    return _EDGE_PUNCTUATION.sub("", word).replace("’", "'")


def vocabulary_form(word: str) -> str:
    """Return a word as FUNCTION_WORDS and WORD_RATES spell it, where "we'll" is not "well", nor "C++" "c"."""
    return without_punctuation(word).casefold()


def rarity(word: str) -> float:
    """Return how many nats a lower-case word carries in ordinary speech: about 3 for "the", and 13 if rare."""
    return -log(_word_rates().get(_singular(word), _UNLISTED_RATE))


def listed(items: Sequence[str]) -> str:
    """Join items as prose does: "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


class Keyphrases:
    """Every run of up to three content words in an episode, apart from its speakers' names.

    Args:
        sentences: The episode's.
        skipped: (sentences,), true of those that give no phrases, such as adverts.

    Attributes:
        by_sentence: Each sentence's phrases, as often as it says them.
    """

    def __init__(self, sentences: Sequence[Sentence], skipped: np.ndarray) -> None:
        self.by_sentence: list[list[Key]] = []
        self._spellings: dict[Key, Counter[str]] = defaultdict(Counter)
        self._uses_as_noun: Counter[Key] = Counter()
        speakers = {sentence.speaker or "" for sentence in sentences if not is_placeholder(sentence.speaker)}
        names = {_singular(part) for speaker in speakers for part in speaker.casefold().split()}
        for sentence, is_skipped in zip(sentences, skipped, strict=True):
            keys = [] if is_skipped else self._read(sentence)
            self.by_sentence.append([key for key in keys if names.isdisjoint(key)])
        self._counts = Counter(key for keys in self.by_sentence for key in keys)
        self._word_counts = np.array([len(sentence.words) for sentence in sentences])

    def _read(self, sentence: Sentence) -> Iterator[Key]:
        """Yield a sentence's phrases, noting how each is spelt and whether it stands as a noun."""
        texts = [word.text for word in sentence.words]
        spelt = [without_punctuation(text) for text in texts]
        lower = [word.casefold() for word in spelt]
        is_content = [_is_content(word) for word in lower]
        for first in range(len(texts)):
            is_name = first > 0 and not spelt[first].islower() and not is_content[first - 1]
            starts_as_noun = is_name or (first > 0 and lower[first - 1] in _BEFORE_A_NOUN)
            for last in range(first, min(first + _MAX_WORDS, len(texts))):
                if not is_content[last] or lower[last] in lower[first:last]:
                    break
                key = (*lower[first:last], _singular(lower[last]))
                ends_in_punctuation = spelt[last] != texts[last].lstrip('"“(')
                is_whole = ends_in_punctuation or last == len(texts) - 1 or not is_content[last + 1]
                if starts_as_noun and is_whole:
                    self._uses_as_noun[key] += 1
                # A sentence's first word has a capital anyway, so it says little about the spelling.
                self._spellings[key][" ".join(spelt[first : last + 1])] += 10 if first > 0 else 1
                yield key
                if ends_in_punctuation:
                    break

    def spelling(self, key: Key) -> str:
        """Return the usual form. A topic reads better as "bikes" than as "bike", where people say that too."""
        forms = self._spellings[key]
        return max(forms, key=lambda form: forms[form] * (5 if form.endswith("s") and form.islower() else 1))

    def keyness(self, first: int = 0, stop: int | None = None) -> dict[Key, float]:
        """Score the phrases of the sentences from `first` up to `stop`. The scores have no unit.

        A phrase scores more if it is repeated, rare in ordinary speech, used as a noun, longer than a word, and
        seldom said in the rest of the episode. The constants were set, not fitted.
        """
        counts = Counter(key for keys in self.by_sentence[first:stop] for key in keys)
        words = max(self._word_counts[first:stop].sum(), 1)
        scores = {}
        for key, count in counts.items():
            repetition = (count - 0.9) ** 0.7
            nats = max(map(rarity, key)) + 2.5 * (len(key) - 1)
            surprise = log(1 + count / (words * np.exp(-nats)))
            noun_share = self._uses_as_noun[key] / self._counts[key]
            noun_weight = min(1.0, 0.03 + 1.8 * noun_share)
            exclusiveness = (count / self._counts[key]) ** 0.6
            length_weight = 1.35 if len(key) > 1 else 1.0
            scores[key] = repetition * surprise * noun_weight * exclusiveness * length_weight
        return scores

    def best(self, scores: dict[Key, float], count: int) -> list[Key]:
        """Return the top phrases, no two with a word in common. A word gives way to the phrase that it is mostly in."""
        chosen: list[Key] = []
        candidates = ranked(scores)[:_MAX_CANDIDATES]
        for candidate in candidates:
            key = next((longer for longer in candidates if self._is_mostly_in(candidate, longer)), candidate)
            if len(chosen) < count and all(_stems(key).isdisjoint(_stems(other)) for other in chosen):
                chosen.append(key)
        return chosen

    def _is_mostly_in(self, key: Key, longer: Key) -> bool:
        is_part = len(longer) > len(key) and _stems(key) <= _stems(longer)
        return is_part and self._counts[longer] >= 0.6 * self._counts[key]


def ranked(scores: dict[Key, float]) -> list[Key]:
    """Return the phrases from the highest score down, with ties in alphabetical order."""
    return sorted(scores, key=lambda key: (-scores[key], key))


def _is_content(word: str) -> bool:
    return len(word) > 1 and word not in FUNCTION_WORDS and any(map(str.isalpha, word)) and "'" not in word


def _singular(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?<![sui])s$|'s$", "", re.sub(r"(?<=\w\w)ies$", "y", word))


def _stems(key: Key) -> set[str]:
    return {_singular(word)[:5] for word in key}


@cache
def _word_rates() -> dict[str, float]:
    """Return each singular's share of spoken words, its plural included."""
    rates: dict[str, float] = defaultdict(float)
    for word, per_million in map(str.split, WORD_RATES.read_text(encoding="utf-8").splitlines()):
        rates[_singular(word)] += float(per_million) / 1e6
    return dict(rates)
