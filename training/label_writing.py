"""Have a language model write lines for passages by writer_rubric.txt, for writer_labels.jsonl.

    python training/label_writing.py DATA DATASET REPLAY DIR             writes sheets, DIR/sheet-N.txt
    python training/label_writing.py DATA DATASET REPLAY DIR --collect   reads the answers, DIR/answers-N.txt

REPLAY is DATA/replay.tar.xz unpacked, and DATASET is built from it. Passages are stored as ranges of words, without
the words, and an answer that copies eight of them in a row is dropped.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rhapsody_studio.summaries.writing.terms import words_of

from corpora import Document, records, training_documents
from writer_examples import LABELS, SET_ASIDE, ChapteredEpisode, chaptered_episodes, passage_of, some_titles

_GROUPS_ON_A_SHEET = 40
_CHAPTER_WORDS, _CHAPTERS_OF_AN_EPISODE = 900, 6
_COPIED_WORDS = 8
# How many clips a show gives, and how many of its episodes give chapters.
_SAMPLES = {
    "The Diary of a CEO": (190, 22),
    "Brain Inspired": (50, 8),
    "Zeteo": (70, 12),
    "HasanAbi": (50, 8),
    "Huberman Lab": (40, 0),
    "Lex Fridman Podcast": (90, 10),
    "Lectures": (20, 2),
}
_OTHER_SAMPLES = {"episodes": (12, 2), "advert_sentences": (3, 0)}
_OUTLINES_OF_A_SHOW = 35


class Entry(NamedTuple):
    """What the labeller reads, and what is stored of it."""

    text: str
    label: dict[str, Any]


def sampled(
    documents: Sequence[Document], titles: dict[str, str], episodes: Sequence[ChapteredEpisode]
) -> list[list[Entry]]:
    """Return groups of entries: a clip, a creator's outline, or an episode's chapters and then the episode."""
    chance, shows, groups = random.Random(0), defaultdict(list), []
    for document in documents:
        if document.show not in SET_ASIDE and len(document.words) >= 300:
            shows[document.source, document.show].append(document)
    for (source, show), held in shows.items():
        clips, divided = _SAMPLES.get(show) or _OTHER_SAMPLES[source]
        chance.shuffle(held)
        for number in range(clips):
            document, length = held[number % len(held)], chance.randrange(100, 200)
            first = chance.randrange(len(document.words) - length)
            if document.picks and number % 4:
                first = max(0, chance.choice(document.picks)[0] - chance.randrange(length // 2))
            groups.append([_passage(document, first, length)])
        for document in held[:divided]:
            step = len(document.words) // (_CHAPTERS_OF_AN_EPISODE + 1)
            firsts = range(step // 2, step * _CHAPTERS_OF_AN_EPISODE, step)
            title = titles.get(document.id, "")
            whole = Entry(
                f"EPISODE of the six passages above. Title: {title}", {"episode": document.id, "title": title}
            )
            groups.append([*(_passage(document, first, min(step, _CHAPTER_WORDS)) for first in firsts), whole])
    outlines = defaultdict(list)
    for episode in episodes:
        if len(topics := some_titles(episode)) > 3:
            text = f"EPISODE Title: {episode.title}\nChapters: {' / '.join(topics)}\n{episode.description[:400]}"
            outlines[episode.show].append([Entry(text.strip(), {"episode": episode.id, "title": episode.title})])
    groups += [group for own in outlines.values() for group in own[:_OUTLINES_OF_A_SHOW]]
    chance.shuffle(groups)
    return groups


def _passage(document: Document, first: int, length: int) -> Entry:
    """Start and stop at the next ends of sentences, where any are near."""

    def next_start(at: int) -> int:
        ends = (
            later for later in range(at, min(at + 40, len(document.words))) if document.words[later - 1][-1] in ".?!"
        )
        return next(ends, at)

    first = next_start(first)
    stop = next_start(first + length)
    return Entry(passage_of(document.words[first:stop]).excerpt(), {"document": document.key, "words": [first, stop]})


def write_sheets(groups: list[list[Entry]], folder: Path) -> None:
    """Write the entries, numbered from 0, and a key to them."""
    folder.mkdir(parents=True, exist_ok=True)
    entries: list[Entry] = []
    for sheet, first in enumerate(range(0, len(groups), _GROUPS_ON_A_SHEET)):
        held = [entry for group in groups[first : first + _GROUPS_ON_A_SHEET] for entry in group]
        lines = [f"{number}. {entry.text}\n" for number, entry in enumerate(held, len(entries))]
        (folder / f"sheet-{sheet}.txt").write_text("".join(lines), encoding="utf-8")
        entries += held
    (folder / "key.json").write_text(json.dumps(entries))


def collected(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the label of each entry that was answered."""
    entries = [Entry(*entry) for entry in json.loads((folder / "key.json").read_text())]
    lines = [line for path in folder.glob("answers-*.txt") for line in path.read_text(encoding="utf-8").splitlines()]
    rows = ([part.strip() for part in line.split("|")] for line in lines if line.strip())
    answered = {int(number): parts for number, *parts in rows if parts[0] != "-"}
    for number, parts in sorted(answered.items()):
        text, label = entries[number]
        if "words" in label:
            answers = zip(("topic", "title", "point"), parts, strict=True)
            yield {
                **label,
                "answers": {task: line for task, line in answers if line != "-" and not _copies(line, text)},
            }
            continue
        if "passages above" in text:
            own = range(number - _CHAPTERS_OF_AN_EPISODE, number)
            label["topics"] = [answered[at][0] for at in own if at in answered]
        yield {**label, "answers": {"subject": parts[0]}}


def _copies(line: str, text: str) -> bool:
    words, said = words_of(line.casefold()), " ".join(words_of(text.casefold()))
    return any(" ".join(words[at : at + _COPIED_WORDS]) in said for at in range(len(words) - _COPIED_WORDS + 1))


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "dataset", "replay", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--collect", action="store_true")
    arguments = parser.parse_args()
    if arguments.collect:
        lines = (json.dumps(label, ensure_ascii=False, separators=(",", ":")) for label in collected(arguments.folder))
        LABELS.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return
    episodes = list(chaptered_episodes(arguments.data, arguments.replay))
    titled = [*records(arguments.data, "editors"), *records(arguments.data, "episodes")]
    titles = {record["id"]: record["title"] for record in titled} | {episode.id: episode.title for episode in episodes}
    write_sheets(sampled(training_documents(arguments.data, arguments.dataset), titles, episodes), arguments.folder)


if __name__ == "__main__":
    main()
