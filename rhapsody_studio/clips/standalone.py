"""How well a clip could open, or close, on each sentence. Higher is better, and 0 is an ordinary sentence."""

import re
from collections.abc import Sequence

import numpy as np

from rhapsody_dataset import Sentence
from rhapsody_dataset.sentences import is_finished
from rhapsody_studio.clips.script import phrases, spoken

_LEAD_IN = re.compile(r"(?:(?:so|well|now|okay|ok|all right|alright|yeah|oh|look|hey|you know|i mean|and|but|like) )*")
_LEANS_ON_THE_LAST = phrases(
    "because|cause|which|or|then|also|plus|otherwise|therefore|instead|though|although|anyway|again|similarly|to|of",
    "for|with|as well",
    "in other words|for (?:example|instance)|same|another|the (?:other|second|third|next|last)|second|third",
    "yes|no|yep|nope|right|exactly|absolutely|totally|sure|definitely|correct|true|wow|cool|nice|i agree|me too",
)
_POINTS_BACK = phrases(
    "it|its|itll|that|thats|this|these|those|they|theyre|theyve|them|their|he|hes|him|his|she|shes|her"
)
_REFERS_TO_EARLIER = phrases(
    "(?:you|i|we) (?:just |already )?(?:said|mentioned|talked about|discussed)",
    "like i said",
    "earlier",
    "that (?:too|as well)",
)
_ASKS = phrases(
    "(?:what|why|how|when|where|who|which) (?:\\w+ ){0,2}?"
    "(?:is|are|was|were|do|does|did|would|should|can|could|has|have)",
    "whats|(?:do|did|can|could|would|have|are) you|is there|(?:tell|walk|take) (?:me|us)",
)
_OPENS_A_THOUGHT = phrases(
    "let(?:s| me) (?:talk|ask|tell|start|explain|give)",
    "i (?:want|wanted) to (?:ask|talk|tell)|i remember|im curious|one (?:time|day|thing|of the)|years ago",
    "the (?:biggest|best|worst|most|first|hardest|real|main|key|problem|reason|secret|trick|mistake)",
    "(?:a lot of|most|many) people|imagine|heres (?:the|a|what|why|how)|when i (?:was|first|started)|question",
)
_LANDS = phrases(
    "thats (?:why|how|what|the|when)|which is why|turn(?:s|ed) out|in the end|at the end of the day",
    "the (?:point|lesson) is|ever since|so thats",
)
_PROMISES_MORE = phrases(
    "let(?:s| me)|heres (?:the|what|why|how)|ill (?:tell|give|explain|show)",
    "(?:two|three|four|few|couple of) (?:things|reasons|ways)",
    "(?:want|wanted|going) to (?:ask|talk)|next (?:up|one|question)|first of all",
)
_CONTINUES = phrases("and|but|because|cause|which|or|so that|then|for (?:example|instance)|like")
_CONTEXT_WORDS = 70


def boundary_strengths(sentences: Sequence[Sentence], vectors: np.ndarray) -> np.ndarray:
    """Return how much of a break lies before each sentence and after the last: a new topic, a new turn, a pause."""
    counts = np.array([len(sentence.words) for sentence in sentences])
    words_before = np.concatenate([[0], counts.cumsum()])
    centred = (vectors - np.average(vectors, axis=0, weights=counts)) * np.sqrt(counts)[:, None]
    sums = np.concatenate([np.zeros((1, vectors.shape[1])), centred.cumsum(0)])
    behind = sums - sums[np.searchsorted(words_before, words_before - _CONTEXT_WORDS)]
    ahead = sums[np.searchsorted(words_before, words_before + _CONTEXT_WORDS).clip(max=len(sentences))] - sums
    likeness = (behind * ahead).sum(1) / (np.linalg.norm(behind, axis=1) * np.linalg.norm(ahead, axis=1) + 1e-9)
    strengths = 0.4 * ((likeness.mean() - likeness) / (likeness.std() + 1e-9)).clip(-2, 2)
    for at in range(1, len(sentences)):
        before, after = sentences[at - 1], sentences[at]
        strengths[at] += 0.4 * (before.speaker != after.speaker) + 0.4 * min(max(after.start - before.end, 0.0), 1.0)
    return strengths


def opening_merit(sentences: Sequence[Sentence], at: int) -> float:
    sentence = sentences[at]
    lead, rest = _split(sentence)
    words = rest.split()
    opening = " ".join(words[:12])
    pointer = _POINTS_BACK.search(" ".join(words[:7]))
    mid_sentence = at > 0 and is_finished(sentence) and not is_finished(sentences[at - 1])
    return (
        0.9 * (_is_question(sentence) and len(words) >= 5)
        + 0.7 * bool(_OPENS_A_THOUGHT.search(opening))
        - 1.5 * bool(_LEANS_ON_THE_LAST.match(rest))
        - (0.0 if pointer is None else 1.5 if pointer.start() == 0 else 0.8)
        - 0.7 * bool(_REFERS_TO_EARLIER.search(opening))
        - 0.6 * bool({"and", "but", "like", "yeah"} & set(lead.split()))
        - 1.2 * (len(words) < 5)
        - 1.5 * (mid_sentence and sentences[at - 1].speaker == sentence.speaker)
        - 0.5 * (at > 0 and _is_question(sentences[at - 1]))
    )


def closing_merit(sentences: Sequence[Sentence], at: int) -> float:
    sentence = sentences[at]
    _, rest = _split(sentence)
    following = sentences[at + 1] if at + 1 < len(sentences) else None
    goes_on = following and following.speaker == sentence.speaker and _CONTINUES.match(spoken(following.text))
    just_begun = (
        at > 0 and sentences[at - 1].speaker != sentence.speaker and following and following.speaker == sentence.speaker
    )
    return (
        0.5 * bool(_LANDS.search(rest))
        + 0.5 * (following is None or _is_question(following))
        + 1.2 * (is_finished(sentence) and not sentence.text.endswith(("...", "…")))
        - 2.0 * _is_question(sentence)
        - 1.0 * bool(_PROMISES_MORE.search(rest))
        - 0.6 * bool(goes_on)
        - 0.8 * bool(just_begun)
        - 0.4 * (len(rest.split()) < 3)
        - 1.0 * any(_is_question(earlier) for earlier in sentences[max(at - 1, 0) : at])
    )


def _split(sentence: Sentence) -> tuple[str, str]:
    """Return the sentence's throat-clearing, and the rest."""
    text = f"{spoken(sentence.text)} "
    lead = _LEAD_IN.match(text)
    cut = lead.end() if lead else 0
    return text[:cut], text[cut:]


def _is_question(sentence: Sentence) -> bool:
    rest = _split(sentence)[1]
    if is_finished(sentence):
        return "?" in sentence.words[-1].text and not rest.endswith(("right ", "you know ", "okay "))
    return bool(_ASKS.match(rest))
