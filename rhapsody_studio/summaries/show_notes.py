"""Show notes, as plain text that is ready to paste."""

from collections.abc import Sequence

from rhapsody_dataset import Chapter
from rhapsody_dataset.episode import clock

FILE = "show-notes.txt"

# YouTube refuses a description that has angle brackets in it.
_FOR_YOUTUBE = str.maketrans("<>", "‹›")


def show_notes(summary: str, takeaways: Sequence[Chapter], chapters: Sequence[Chapter]) -> str:
    """Return the summary, the takeaways and the chapters, leaving out any that is empty."""
    sections = [f"{_line(summary)}\n"] if summary else []
    if takeaways:
        sections.append(
            "Takeaways\n" + "".join(f"- {_line(each.title)} ({_spelt(each.start)})\n" for each in takeaways)
        )
    if chapters:
        sections.append("Chapters\n" + chapter_lines(chapters))
    return "\n".join(sections)


def chapter_lines(chapters: Sequence[Chapter]) -> str:
    """Return chapters as a YouTube description lists them."""
    return "".join(f"{clock(chapter.start)} {_line(chapter.title)}\n" for chapter in chapters)


def _line(text: str) -> str:
    return " ".join(text.translate(_FOR_YOUTUBE).split())


def _spelt(seconds: float) -> str:
    """Write 4:05 as 4m05s. YouTube makes chapters of a description's timestamps, which must start at 0:00 and rise."""
    *hours, minutes, second = clock(seconds).split(":")
    return "".join(f"{hour}h" for hour in hours) + f"{minutes}m{second}s"
