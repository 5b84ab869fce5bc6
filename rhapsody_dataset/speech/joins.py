"""Mending the joins between chunks. Whisper hears each alone, and takes a cut within a sentence for its end."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from rhapsody_dataset.episode import Word
from rhapsody_dataset.speech.corrections import ends_sentence, first_letters, is_capitalized, split_marks

# After a longer silence, a capital starts a sentence even where the last one was left unfinished.
_MAX_PAUSE_S = 2.0


def mend_joins(words: Sequence[Word], joins: Sequence[float], is_common: Callable[[str], bool]) -> list[Word]:
    """Return the words without a stray capital ("and They say") or full stop ("most. in your lives") at any join.

    Whisper leans to a full stop at a chunk's end and a capital at its start. So where it left out either one, the
    sentence goes on.

    Args:
        words: A recording's, in order.
        joins: Where each chunk ends, in seconds.
        is_common: Whether a word is usually written in lower case.
    """
    mended = list(words)
    ends = [word.end for word in words]
    in_mid_sentence = Counter(
        first_letters(word.text) for before, word in pairwise(words) if not ends_sentence(before.text)
    )

    def is_name(at: int) -> bool:
        stem = first_letters(words[at].text)
        following = words[at + 1] if at + 1 < len(words) and words[at].text[-1].isalpha() else None
        opens_a_name = following and is_capitalized(following.text) and in_mid_sentence[stem.lower()] == 0
        is_capitalized_elsewhere = in_mid_sentence[stem] - 1 > in_mid_sentence[stem.lower()]
        return bool(opens_a_name) or is_capitalized_elsewhere or not is_common(stem)

    for at in {bisect_right(ends, join) for join in joins} - {0, len(words)}:
        before, word = words[at - 1], words[at]
        if word.start - before.end > _MAX_PAUSE_S:
            continue
        if not ends_sentence(before.text) and not before.text.endswith("."):
            if is_capitalized(word.text) and not is_name(at):
                mended[at] = mended[at]._replace(text=word.text[0].lower() + word.text[1:])
        elif first_letters(word.text).islower() and split_marks(before.text)[2] == ".":
            mended[at - 1] = mended[at - 1]._replace(text=mended[at - 1].text[:-1] + ",")
    return mended
