"""The one writer of clips' titles and post copy, chapters' titles, takeaways and the summary."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rhapsody_dataset import Chapter, Sentence
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_dataset.utils.llm import Client, LlmSettings, RequestFailedError
from rhapsody_studio.summaries import extractive
from rhapsody_studio.summaries.chapters import sections, talk_of
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.people import people
from rhapsody_studio.summaries.writing import description
from rhapsody_studio.summaries.writing.checks import Evidence
from rhapsody_studio.summaries.writing.choosing import Line, best_subject
from rhapsody_studio.summaries.writing.drafts import Draft, Request, outline
from rhapsody_studio.summaries.writing.endpoint import Endpoint, SummaryRequest
from rhapsody_studio.summaries.writing.lines import TAKEAWAYS, ClipLines, Job, Lines
from rhapsody_studio.summaries.writing.local_model import LocalModel
from rhapsody_studio.summaries.writing.passages import Passage

logger = logging.getLogger(__name__)

SUMMARY_WORDS = 80
_TOPICS_FOR_A_SUMMARY = 10
_CLIP_WORDS = 260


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
        clip_sentences: Sequence[Sequence[Sentence]] = (),
        *,
        hosts: Sequence[str] = (),
        summary_words: int | None = SUMMARY_WORDS,
    ) -> Writing:
        """Write an episode's show notes, and its clips' lines.

        Args:
            text: The episode.
            clip_sentences: Those of each clip.
            hosts: Who presents the show, from its settings.
            summary_words: The most words of the summary, or None for no summary.

        Raises:
            RequestFailedError: Naming the episode, if a request to the endpoint fails.
        """
        parts, named = sections(text), people(text, hosts)
        whole, clips = talk_of(text), [Passage.of(text.annotated, sentences) for sentences in clip_sentences]
        passages = [part.passage for part in parts if part.passage] or ([whole] if whole else [])
        longest = sorted(passages, key=lambda passage: -sum(len(each.words) for each in passage.sentences))
        main = longest[:_TOPICS_FOR_A_SUMMARY] if summary_words and not self._endpoint else []
        for_summary = [passage for passage in passages if passage in main]
        untitled = [part.passage for part in parts if part.passage and not part.title]
        jobs: list[Job] = [("topic", passage) for passage in passages if passage in (*untitled, *for_summary)]
        jobs += [("title", clip) for clip in clips]
        if self._local:
            # Its headlines are often wrong where its topics are right, so it offers both. It is asked for no point,
            # since one in four of its sentences misleads, however it is checked.
            jobs += [("topic", clip) for clip in clips]
        else:
            jobs += [("point", passage) for passage in (*longest[:TAKEAWAYS], *clips)]
        asked = SummaryRequest(text, named, summary_words) if self._endpoint and summary_words else None
        try:
            lines = self._lines(jobs, clips, asked)
            summary = (
                self._summary(text, named, lines.topics(for_summary), asked, summary_words) if summary_words else ""
            )
        except RequestFailedError as error:
            raise RequestFailedError(f"{text.episode.origin} could not be summarized: {error}") from None
        finally:
            if self._local:
                self._local.unload()
        return Writing(
            summary,
            lines.takeaways(passages),
            lines.chapters(parts),
            lines.for_clips(clips),
            self._is_makeshift,
        )

    def _lines(self, jobs: Sequence[Job], clips: Collection[Passage], summary: SummaryRequest | None) -> Lines:
        requests = [
            Request(task, each.excerpt(_CLIP_WORDS) if each in clips else each.excerpt()) for task, each in jobs
        ]
        if self._endpoint:
            self._endpoint.announce(requests if self._name == "llm" else [], summary)
        if self._endpoint and self._name == "llm":
            return Lines(dict(zip(jobs, self._endpoint.drafts(requests), strict=True)))
        return Lines(dict(zip(jobs, self._local_drafts(requests), strict=True)))

    def _local_drafts(self, requests: Sequence[Request]) -> list[list[Draft]]:
        if self._local and not self._is_makeshift:
            try:
                return self._local.drafts(requests)
            except SetupError as error:
                logger.warning("Titles and show notes are quotations this time. %s", error)
                self._is_makeshift = True
        return [[] for _ in requests]

    def _summary(
        self, text: EpisodeText, named: Sequence[str], topics: Sequence[Line], asked: SummaryRequest | None, words: int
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
        elif topics:
            titles = [line.text for line in topics]
            (drafts,) = self._local_drafts([Request("subject", outline(episode.title, titles))])
            # The subject follows the names, and must not repeat one.
            names = {part for name in named for part in name.split()}
            drafts = [draft for draft in drafts if names.isdisjoint(draft.text.replace("'s", "").split())]
            subject = best_subject(drafts, episode.title, titles)
            summary = description.composed(named, subject, topics, words, (each.text for each in text.sentences))
        return summary or extractive.summary(text, named, words)
