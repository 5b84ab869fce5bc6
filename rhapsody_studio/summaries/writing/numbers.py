"""One spelling for each number, whether it is said in words or written in digits."""

from collections.abc import Sequence

_UNITS = "one two three four five six seven eight nine".split()
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {
    **{word: value for value, word in enumerate([*_UNITS, *_TEENS], 1)},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
}
_SCALES = {"hundred": 100, "thousand": 1000}


def with_digits(words: Sequence[str]) -> list[str]:
    """Return lower-case words with each number as one: "twenty five" is "25", and "two point five" is "2.5".

    "One" alone stays a word, since it seldom counts anything. "Million" and above stay too, as they do in print.
    """
    folded: list[str] = []
    for word in words:
        last = folded[-1] if folded else ""
        so_far = int(last) if last.isdecimal() and len(last) < 10 else 1 if last in ("one", "a") else 0
        if word in _SCALES and so_far:
            folded[-1] = str(so_far * _SCALES[word])
        elif word in _UNITS and last == "point" and len(folded) > 1 and (folded[-2].isdecimal() or folded[-2] == "one"):
            folded[-2:] = [f"{folded[-2].replace('one', '1')}.{_VALUES[word]}"]
        elif word in _VALUES and so_far >= 20 and so_far % (10 if word in _UNITS else 100) == 0:
            folded[-1] = str(so_far + _VALUES[word])
        else:
            folded.append(str(_VALUES[word]) if word in _VALUES and word != "one" else word.replace(",", ""))
    return folded
