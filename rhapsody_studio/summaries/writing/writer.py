"""The one writer of clips' titles and post copy, chapters' titles, takeaways and the summary."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rhapsody_dataset import Chapter
from rhapsody_dataset.speaker_labels import is_placeholder
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_dataset.utils.llm import Client, LlmSettings, RequestFailedError
from rhapsody_studio.summaries import extractive
from rhapsody_studio.summaries.chapters import Section, sections, talk_of
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.people import people
from rhapsody_studio.summaries.titles import quoted_point, title_of
from rhapsody_studio.summaries.writing import description
from rhapsody_studio.summaries.writing.checks import Evidence
from rhapsody_studio.summaries.writing.choosing import LARGE_MODEL, SMALL_MODEL, Line, Strictness, best_line
from rhapsody_studio.summaries.writing.drafts import Draft, Request, Task, outline
from rhapsody_studio.summaries.writing.endpoint import Endpoint, SummaryRequest
from rhapsody_studio.summaries.writing.local_model import LocalModel
from rhapsody_studio.summaries.writing.passages import Passage

logger = logging.getLogger(__name__)

SUMMARY_WORDS = 80
_TAKEAWAYS, _MIN_TAKEAWAYS = 5, 3
_TOPICS_FOR_A_SUMMARY = 10
_CLIP_WORDS = 260

_Job = tuple[Task, Passage]


class ClipLines(NamedTuple):
    """What is written for a clip."""

    title: str
    post: str


@dataclass(frozen=True)
class Writing:
    """All that is written for an episode."""

    summary: str
    takeaways: list[Chapter]
    """Each one's `title` is a sentence, and its `start` is when that is said."""
    chapters: list[Chapter]
    clips: list[ClipLines]
    is_makeshift: bool = False
    """Whether quotations stand in for a model that could not be had."""


class Writer:
    """Writes for one episode after another. A line that fails its checks gives way to a quotation.

    Args:
        name: "local", "llm" or "quote".
        llm: The endpoint, for the writer "llm" and for `summary_by_llm`.
        summary_by_llm: Have the endpoint write the summary, whichever writer does the rest.
    """

    def __init__(self, name: str = "local", llm: LlmSettings | None = None, *, summary_by_llm: bool = False) -> None:
        self._endpoint = Endpoint(Client(llm or LlmSettings())) if name == "llm" or summary_by_llm else None
        self._local = LocalModel() if name == "local" else None
        self._name = name
        self._is_makeshift = False

    def write(
        self,
        text: EpisodeText,
        clips: Sequence[Passage] = (),
        *,
        hosts: Sequence[str] = (),
        summary_words: int | None = SUMMARY_WORDS,
    ) -> Writing:
        """Write an episode's show notes, and its clips' lines.

        Args:
            text: The episode.
            clips: Each clip's sentences.
            hosts: Who presents the show, from its settings.
            summary_words: The most words of the summary, or None for no summary.

        Raises:
            RequestFailedError: Naming the episode, if a request to the endpoint fails.
        """
        parts, named = sections(text), people(text, hosts)
        whole = talk_of(text)
        passages = [part.passage for part in parts if part.passage] or ([whole] if whole else [])
        longest = sorted(passages, key=lambda passage: -sum(len(each.words) for each in passage.sentences))
        for_summary = longest[:_TOPICS_FOR_A_SUMMARY] if summary_words and not self._endpoint else []
        untitled = [part.passage for part in parts if part.passage and not part.title]
        jobs: list[_Job] = [("topic", passage) for passage in passages if passage in (*untitled, *for_summary)]
        jobs += [("point", passage) for passage in longest[:_TAKEAWAYS]]
        jobs += [(task, clip) for clip in clips for task in ("title", "point")]
        asked = SummaryRequest(text, named, summary_words) if self._endpoint and summary_words else None
        try:
            lines = self._lines(jobs, clips, asked)
            summary = self._summary(text, named, lines, asked, summary_words) if summary_words else ""
        except RequestFailedError as error:
            raise RequestFailedError(f"{text.episode.origin} could not be summarized: {error}") from None
        finally:
            if self._local:
                self._local.unload()
        return Writing(
            summary,
            lines.takeaways(longest[:_TAKEAWAYS]),
            lines.chapters(parts),
            lines.for_clips(clips),
            self._is_makeshift,
        )

    def _lines(self, jobs: Sequence[_Job], clips: Collection[Passage], summary: SummaryRequest | None) -> "_Lines":
        requests = [
            Request(task, each.excerpt(_CLIP_WORDS) if each in clips else each.excerpt()) for task, each in jobs
        ]
        if self._endpoint:
            self._endpoint.announce(requests if self._name == "llm" else [], summary)
        if self._endpoint and self._name == "llm":
            return _Lines(dict(zip(jobs, self._endpoint.drafts(requests), strict=True)), LARGE_MODEL)
        return _Lines(dict(zip(jobs, self._local_drafts(requests), strict=True)), SMALL_MODEL)

    def _local_drafts(self, requests: Sequence[Request]) -> list[list[Draft]]:
        if self._local and not self._is_makeshift:
            try:
                return self._local.drafts(requests)
            except SetupError as error:
                logger.warning("Titles and show notes are quotations this time. %s", error)
                self._is_makeshift = True
        return [[] for _ in requests]

    def _summary(
        self, text: EpisodeText, named: Sequence[str], lines: "_Lines", asked: SummaryRequest | None, words: int
    ) -> str:
        episode, summary = text.episode, ""
        if self._endpoint and asked:
            said = [sentence.text for sentence, is_ad in zip(text.sentences, text.is_ad, strict=True) if not is_ad]
            evidence = Evidence(said, [episode.title, episode.description, episode.channel or ""], named)
            summary = description.checked(self._endpoint.summary(asked), evidence, words)
            if not summary:
                logger.warning(
                    "%s: the language model's summary says what the episode does not, so it quotes instead.",
                    episode.origin,
                )
        elif topics := lines.topics():
            titles = [line.text for line in topics]
            (drafts,) = self._local_drafts([Request("subject", outline(episode.title, titles))])
            # The subject follows the names, and must not repeat one.
            names = {part for name in named for part in name.split()}
            drafts = [draft for draft in drafts if names.isdisjoint(draft.text.replace("'s", "").split())]
            subject = best_line("subject", drafts, Evidence([episode.title, *titles]), SMALL_MODEL)
            summary = description.composed(named, subject.text if subject else None, topics, words)
        return summary or extractive.summary(text, named, words)


class _Lines:
    """An episode's drafts, from which each line is chosen or else quoted."""

    def __init__(self, drafts: dict[_Job, list[Draft]], strictness: Strictness) -> None:
        self._drafts, self._strictness = drafts, strictness

    def topics(self) -> list[Line]:
        """Return the chapters' topics that passed, in order."""
        found = (self._best(task, passage) for task, passage in self._drafts if task == "topic")
        return [line for line in found if line]

    def chapters(self, parts: Sequence[Section]) -> list[Chapter]:
        made: list[Chapter] = []
        for start, title, passage in parts:
            taken = [chapter.title for chapter in made]
            made.append(Chapter(start, self._title("topic", passage, taken) if passage and not title else title))
        return made

    def for_clips(self, clips: Sequence[Passage]) -> list[ClipLines]:
        made: list[ClipLines] = []
        for clip in clips:
            title = self._title("title", clip, [lines.title for lines in made])
            point = self._best("point", clip, [f"{title}."])
            made.append(ClipLines(title, point.text if point else quoted_point(clip)[1]))
        return made

    def takeaways(self, passages: Sequence[Passage]) -> list[Chapter]:
        """Return the points that passed, with quotations where those are too few, in order."""
        made, left = [], []
        for passage in passages:
            if line := self._best("point", passage):
                made.append(Chapter(passage.sentences[_evidence(passage).support(line.text).first].start, line.text))
            else:
                left.append(passage)
        made += [Chapter(*quoted_point(passage)) for passage in left[: max(0, _MIN_TAKEAWAYS - len(made))]]
        return sorted({each.title: each for each in made}.values())

    def _title(self, task: Task, passage: Passage, taken: Collection[str]) -> str:
        line = self._best(task, passage, taken)
        return line.text if line else title_of(passage.sentences, taken)

    def _best(self, task: Task, passage: Passage, taken: Collection[str] = ()) -> Line | None:
        drafts = [draft for draft in self._drafts[task, passage] if draft.text not in taken]
        return best_line(task, drafts, _evidence(passage), self._strictness) if drafts else None


def _evidence(passage: Passage) -> Evidence:
    """A line may credit the speaker only where one named person says the whole passage."""
    speaker, *others = {sentence.speaker for sentence in passage.sentences}
    return Evidence(
        passage.printed, speakers=[speaker] if speaker and not others and not is_placeholder(speaker) else []
    )
