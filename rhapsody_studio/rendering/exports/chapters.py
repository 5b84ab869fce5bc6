"""Chapters for feeds and for YouTube."""

import json
from collections.abc import Sequence

from rhapsody_dataset import Chapter
from rhapsody_studio.summaries.show_notes import chapter_lines


def chapter_files(chapters: Sequence[Chapter]) -> dict[str, str]:
    """Return Podcasting 2.0 JSON and the lines for a YouTube description, by file name."""
    listed = [{"startTime": chapter.start, "title": chapter.title} for chapter in chapters]
    document = json.dumps({"version": "1.2.0", "chapters": listed}, indent=1, ensure_ascii=False)
    return {"chapters.json": document + "\n", "chapters.txt": chapter_lines(chapters)} if chapters else {}
