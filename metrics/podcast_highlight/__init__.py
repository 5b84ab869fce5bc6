"""The podcast highlight metric. `evaluate.load(podcast_highlight.PATH)` works outside the checkout too."""

from pathlib import Path

PATH = str(Path(__file__).parent)
