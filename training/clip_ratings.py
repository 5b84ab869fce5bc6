"""The sheet on which a language model rates whole clips, for the picker to learn from and to be measured by."""

from collections.abc import Sequence

QUESTIONS = """\
You produce a podcast, and choose short clips for social media. Each line below is one clip: its number, its show,
what is said in it between >> and <<, and a few words on either side, which the audience will not hear. The audience is
interested in the show's field, and has not heard the episode. Speakers are not marked. The text is a machine's
transcript, so ignore misspellings, fillers and punctuation.

For each clip, answer 1 for yes or 0 for no:
begins  Does it begin well: where a thought begins, so that a newcomer is not lost?
ends    Does it end well: with its point, answer or story complete?
post    Would you post it, as it is cut?
Reply with one line for each clip: number begins ends post

"""
_CONTEXT_WORDS = 17


def clip_line(show: str, words: Sequence[str], first: int, stop: int) -> str:
    """Return a range of an episode's words as the sheet shows it, without its number."""
    before, after = words[max(0, first - _CONTEXT_WORDS) : first], words[stop : stop + _CONTEXT_WORDS]
    return " ".join([f"[{show}]", *before, ">>", *words[first:stop], "<<", *after])


def sheet(lines: Sequence[str], first_number: int = 0) -> str:
    """Return the questions, and then the clips with their numbers."""
    return QUESTIONS + "".join(f"{number} {line}\n" for number, line in enumerate(lines, first_number))
