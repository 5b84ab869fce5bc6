"""Summaries, chapters, titles and show notes."""

import os

METHODS = ("default", "first-minute", "abstractive", "textrank", "llm")
WRITERS = ("local", "llm", "quote")
TRAILER_METHODS = ("highlights", "anchors", "textrank")


def default_writer() -> str:
    """Return the writer to use where none is given."""
    return os.environ.get("RHAPSODY_WRITER") or "local"
