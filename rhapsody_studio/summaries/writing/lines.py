"""From an episode's drafts to its titles, post copy and takeaways. Each is the best draft, or else a quotation."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from rhapsody_dataset import Chapter
from rhapsody_dataset.speaker_labels import is_placeholder
from rhapsody_studio.summaries.chapters import Section
from rhapsody_studio.summaries.titles import quoted_point, title_of
from rhapsody_studio.summaries.writing.checks import Evidence
from rhapsody_studio.summaries.writing.choosing import Line, best_line
from rhapsody_studio.summaries.writing.drafts import Draft, Task
from rhapsody_studio.summaries.writing.passages import Passage

Job: TypeAlias = tuple[Task, Passage]

TAKEAWAYS = 4


class ClipLines(NamedTuple):
    """What is written for a clip."""

    title: str
    post: str


class Lines:
    """Chooses among the drafts of each job. A job may have none."""

    def __init__(self, drafts: Mapping[Job, Sequence[Draft]]) -> None:
        self._drafts = drafts

    def topics(self, passages: Sequence[Passage]) -> list[Line]:
        """Return the topics of those passages that have one that passed."""
        return [line for passage in passages if (line := self._best("topic", passage))]

    def chapters(self, parts: Sequence[Section]) -> list[Chapter]:
        """Title the parts that have no title, each differently."""
        made: list[Chapter] = []
        for start, title, passage in parts:
            taken = [chapter.title for chapter in made]
            made.append(Chapter(start, self._title(passage, taken) if passage and not title else title))
        return made

    def for_clips(self, clips: Sequence[Passage]) -> list[ClipLines]:
        """Return each clip's lines, with no title twice."""
        made: list[ClipLines] = []
        for clip in clips:
            title = self._title(clip, [lines.title for lines in made])
            point = self._best("point", clip) or quoted_point(clip)
            made.append(ClipLines(title, point.text))
        return made

    def takeaways(self, passages: Sequence[Passage]) -> list[Chapter]:
        """Return the points of a few passages, in order of time: any that a model wrote, then the best quotations."""
        written, quoted = [], []
        for passage in passages:
            if line := self._best("point", passage):
                first = _evidence(passage).support(line.text).first
                written.append(Chapter(passage.sentences[first].start, line.text))
            else:
                quoted.append(quoted_point(passage))
        quoted.sort(key=lambda quotation: -quotation.merit)
        points = [*written, *(Chapter(start, text) for start, text, _ in quoted)]
        return sorted(list({point.title: point for point in points}.values())[:TAKEAWAYS])

    def _title(self, passage: Passage, taken: Collection[str]) -> str:
        lines = [self._best("title", passage, taken), self._best("topic", passage, taken)]
        best = max(filter(None, lines), key=lambda line: line.merit, default=None)
        return best.text if best else title_of(passage, taken)

    def _best(self, task: Task, passage: Passage, taken: Collection[str] = ()) -> Line | None:
        drafts = [draft for draft in self._drafts.get((task, passage), ()) if draft.text not in taken]
        return best_line(task, drafts, _evidence(passage)) if drafts else None


def _evidence(passage: Passage) -> Evidence:
    """A line may credit the speaker only where one named person says the whole passage."""
    speaker, *others = {sentence.speaker for sentence in passage.sentences}
    speakers = [speaker] if speaker and not others and not is_placeholder(speaker) else []
    return Evidence(passage.printed, speakers=speakers)
