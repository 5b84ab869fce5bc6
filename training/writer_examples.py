"""What the writer learns from: creators' own chapter titles, and passages that a language model wrote lines for."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from shows import as_episode, show_records

from rhapsody_dataset import Episode
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.sources import find_episodes, load_episode
from rhapsody_studio.summaries.writing.drafts import Task, outline
from rhapsody_studio.summaries.writing.passages import Passage
from rhapsody_studio.summaries.writing.terms import content_words, stem, words_of
from rhapsody_studio.text.annotation import annotate
from rhapsody_studio.text.punctuation import needs_punctuation

from corpora import REPORTING_SHOWS, Document, evenly_timed, records

LABELS = Path(__file__).with_name("writer_labels.jsonl")
REPORTING_CHAPTERED_SHOWS = ("Lenny's Podcast", "Syntax")
"""Shows with creators' chapters that take no part in training the writer."""
TUNING_SHOWS = ("Pod Save America", "Ship It!", "Virtual Coffee")
"""Shows that the writer is not trained on, and on which its checks and settings are chosen."""
SET_ASIDE = (*REPORTING_SHOWS, *REPORTING_CHAPTERED_SHOWS, *TUNING_SHOWS)

_MAX_CHAPTER_WORDS, _MIN_CHAPTER_WORDS = 900, 120
_TITLE_WORDS = range(3, 10)
_MIN_SHARE_SAID = 0.75
# Lists, questions, jokes and a show's standing segments are not topics.
_NOT_A_TOPIC = re.compile(
    r"[:;,?!\"“(|/]|\.\.\.|\b(?:i|we|my|our|you|your|let|is|are|not|intro\w*|outro|sponsor\w*|welcome|wrap\w*)\b",
    re.IGNORECASE,
)


class Example(NamedTuple):
    """Material, and the answer to each task that it has one for."""

    material: str
    answers: dict[Task, str]


class ChapteredEpisode(NamedTuple):
    """An episode as its creator divided and described it."""

    show: str
    id: str
    title: str
    description: str
    chapters: list[tuple[str, list[str]]]
    """Each one's title and words."""


def passage_of(words: Sequence[str]) -> Passage:
    """Return words as a passage, punctuated as the product would have them."""
    episode = evenly_timed(Document("", "", "", list(words)))
    if needs_punctuation(episode.words):
        episode = annotate(episode).episode
    return Passage(tuple(split_sentences(episode.words)))


def chaptered_episodes(data: Path, replay: Path) -> Iterator[ChapteredEpisode]:
    """Yield those that may be learnt from. `replay` is DATA/replay.tar.xz, unpacked."""
    for record in records(data, "chapters"):
        chapters = [(chapter["title"], chapter["text"].split()) for chapter in record["chapters"]]
        yield ChapteredEpisode(record["show"], record["id"], record["title"] or "", "", chapters)
    for record in show_records(data):
        if record.get("chapters") and record["show"] not in SET_ASIDE:
            episode = replace(as_episode(record, chapters=True), title=record["title"])
            yield _divided(record["show"], episode, record["description"])
    for files in find_episodes(replay / "podcasts")[::3]:  # a third of them is plenty of one show
        yield _divided("Lex Fridman Podcast", load_episode(files), "")


def _divided(show: str, episode: Episode, description: str) -> ChapteredEpisode:
    bounds = pairwise([*(chapter.start for chapter in episode.chapters), episode.duration])
    chapters = [
        (chapter.title, [word.text for word in episode.words if start <= word.start < end])
        for chapter, (start, end) in zip(episode.chapters, bounds, strict=True)
    ]
    return ChapteredEpisode(show, episode.id, episode.title, description, chapters)


def creators_examples(episodes: Sequence[ChapteredEpisode], per_show: int) -> Iterator[Example]:
    """Yield chapters whose titles name a topic in words that the excerpt holds. Any other would teach invention."""
    by_show: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    for episode in episodes:
        by_show[episode.show] += episode.chapters
    for chapters in by_show.values():
        random.Random(0).shuffle(chapters)
        count = 0
        for title, words in chapters:
            title, words = title.replace("&", "and").strip(), words[:_MAX_CHAPTER_WORDS]
            is_topic = len(title.split()) in _TITLE_WORDS and not _NOT_A_TOPIC.search(title)
            if count < per_show and is_topic and len(words) >= _MIN_CHAPTER_WORDS and _is_said(title, " ".join(words)):
                excerpt = passage_of(words).excerpt()
                if _is_said(title, excerpt):
                    count += 1
                    yield Example(excerpt, {"topic": _in_sentence_case(title, " ".join(words))})


def _is_said(title: str, text: str) -> bool:
    said, words = set(map(stem, words_of(text))), content_words(title)
    return bool(words) and sum(stem(word) in said for word in words) >= _MIN_SHARE_SAID * len(words)


def _in_sentence_case(title: str, text: str) -> str:
    """Of a title that is all in capitalized words, keep the capitals that the talk has within its sentences."""
    if any(word.islower() and len(word) > 4 for word in title.split()):
        return title
    spellings = Counter(words_of(re.sub(r"(?:^|[.?!] )\S+", " ", text)))

    def respelt(word: re.Match[str]) -> str:
        return word[0] if spellings[word[0]] > spellings[word[0].lower()] else word[0].lower()

    return title[0] + re.sub(r"\b[A-Z][a-z]+\b", respelt, title)[1:]


def labelled_examples(documents: Sequence[Document], episodes: Sequence[ChapteredEpisode]) -> Iterator[Example]:
    """Yield the examples of LABELS, which names each passage by its document and its range of words."""
    words = {document.key: document.words for document in documents}
    chaptered = {episode.id: episode for episode in episodes}
    labels: list[dict[str, Any]] = [json.loads(line) for line in LABELS.read_text(encoding="utf-8").splitlines()]
    chance = random.Random(0)
    for label in labels:
        if "words" in label:
            yield Example(passage_of(words[label["document"]][slice(*label["words"])]).excerpt(), label["answers"])
            continue
        topics = label.get("topics") or some_titles(chaptered[label["episode"]])
        # A user's file often has no title, so the subject must come from the chapters too, where it can.
        can_do_without_title = _is_said(label["answers"]["subject"], " ".join(topics))
        title = "" if can_do_without_title and chance.random() < 0.5 else label["title"]
        yield Example(outline(title, topics), label["answers"])


def some_titles(episode: ChapteredEpisode, count: int = 12) -> list[str]:
    """Return about as many of a creator's chapter titles as we would write, from all through the episode."""
    titles = [title for title, _ in episode.chapters[1:-1] if "sponsor" not in title.casefold()]
    return [titles[at] for at in sorted({number * len(titles) // count for number in range(count)})] if titles else []
