"""What a page plays for an episode: its recording, or a copy where browsers would not play that right."""

from functools import lru_cache
from pathlib import Path

from rhapsody_dataset.utils import cache
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.review import Review
from rhapsody_studio.api.studio.root import Root
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.rendering.playable import Playability, playability, write_playable


def playability_of(review: Review) -> Playability:
    """Return how well browsers do with an episode's recording."""
    return _playability(review.recording(), cache.file_state(review.recording()))


def copy_of(review: Review) -> Path | None:
    """Return an episode's playable copy, if it has been made."""
    path = _copy_path(review.root, review.notes.content)
    return path if review.root.holds(path) and path.is_file() else None


def copy_task(review: Review) -> Task:
    """Return the task that makes an episode's playable copy."""
    review.recording()
    return Task("playable", review.selection.title, {"key": review.key}, review.key)


def make_copy(root: Root, key: str) -> None:
    """Do a `copy_task`, in a worker. The copies of episodes that have gone are deleted."""
    review = Review(Library(root), key)
    wanted = {_copy_path(root, notes.content) for notes in review.library.results().values()}
    path = _copy_path(root, review.notes.content)
    for unwanted in set(path.parent.glob("*.mp4")) - wanted:
        unwanted.unlink()
    write_playable(review.recording(), path)


def _copy_path(root: Root, content: str | None) -> Path:
    return root.state / "playable" / f"{cache.key(content)}.mp4"


# Every seek asks again.
@lru_cache(maxsize=64)
def _playability(path: Path, _state: object) -> Playability:
    return playability(path)
