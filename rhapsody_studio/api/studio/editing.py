"""Saving, undoing and redoing an episode's edits, each against the revision that a page last saw."""

import math
import shutil
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from rhapsody_dataset import Episode, RhapsodyError
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_dataset.utils import cache
from rhapsody_studio.api.studio.edits import check_edits, edited_clip, edited_selection, first_edits, worded
from rhapsody_studio.api.studio.following import follow, follow_glossary, note_heard
from rhapsody_studio.api.studio.history import FILE, History, Record, earlier_path, read_history
from rhapsody_studio.api.studio.review import Review
from rhapsody_studio.api.studio.root import ConflictError
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.clips.selection_file import read_selection
from rhapsody_studio.rendering.rewriting import holds_episode
from rhapsody_studio.show.posted import is_same_stretch

# One studio holds a folder, so only its own threads can meet here.
_LOCK = threading.Lock()


class EditState(NamedTuple):
    """An episode's edits as they stand."""

    revision: str
    """Changes with them, whoever changes them."""
    edits: Record
    can_undo: bool
    can_redo: bool


class StaleEditsError(ConflictError):
    """The edits have changed since the revision that was given."""

    def __init__(self, review: Review, state: EditState) -> None:
        super().__init__("This episode was changed elsewhere, such as in another tab. Your last change is not saved.")
        self.review, self.state = review, state


class Editor:
    """The edits of one episode. Whether a clip is posted is read from the marks, which commands change too."""

    def __init__(self, review: Review) -> None:
        self._review = review

    def state(self) -> EditState:
        """Return the edits in force."""
        with _LOCK:
            return self._state(self._history())

    def corrected_episode(self) -> Episode:
        """Return the episode with the corrections in force. It writes nothing, so a worker may call it."""
        selection = self._review.selection
        history = read_history(self._review.root.inside(self._review.results / FILE))
        if history is None or not self._is_of_episode(history):
            return selection.episode
        if self._is_outdated(history):
            self._follow(history)
        return edited_selection(selection, {"clips": [], "corrections": history.edits.get("corrections", [])}).episode

    def save(self, revision: str, edits: Record, group: str = "") -> EditState:
        """Put edits in force. Consecutive ones of one `group`, such as a title's letters, are undone together."""
        check_edits(edits, self._review.selection.episode.duration)
        with self._changing(revision) as (history, before):
            if edits != before:
                was_posted = {clip["id"]: clip["posted"] for clip in before["clips"]}
                ticks = {clip["id"]: bool(clip.get("posted")) for clip in edits["clips"]}
                self._mark(before, edits)
                note_heard(history, edits, self._review.selection.episode)
                history.add(edits, group, {key: on for key, on in ticks.items() if on != was_posted.get(key, False)})
                history.write(self._review.results)
            return self._state(history)

    def undo(self, revision: str) -> EditState:
        """Go back one step, if there is one."""
        return self._move(revision, -1)

    def redo(self, revision: str) -> EditState:
        """Go forward one step, if one was undone."""
        return self._move(revision, 1)

    def add_clip(self, clip: Clip, moment: float) -> str:
        """Add a clip that was made for a moment, and return its id, or that of much the same clip that holds it too."""
        with self._changing(None) as (history, edits):
            holding = (
                each for each in edits["clips"] if not each.get("dropped") and each["start"] <= moment <= each["end"]
            )
            if same := next((each for each in holding if is_same_stretch(_span(each), (clip.start, clip.end))), None):
                return same["id"]
            added = edited_clip(worded(clip, edits), uuid.uuid4().hex[:12])
            history.add({**edits, "clips": [*edits["clips"], added]})
            history.write(self._review.results)
            return added["id"]

    def pin(self, revision: str) -> Record:
        """Return a revision's edits for an export. They are stored from now on, even if nothing was edited yet."""
        with self._changing(revision) as (history, edits):
            if not history.changes:
                history.write(self._review.results)
            return edits

    def _move(self, revision: str, direction: int) -> EditState:
        with self._changing(revision) as (history, before):
            target = history.position + direction
            if 0 <= target < len(history.steps):
                # A mark that a command made meanwhile is no part of any step, and stays.
                ticks = history.steps[max(target, history.position)].ticks
                posted = {clip["id"]: clip["posted"] for clip in before["clips"]}
                posted |= {clip_id: is_ticked == (direction > 0) for clip_id, is_ticked in ticks.items()}
                history.position = target
                self._mark(before, _with_posted(history.edits, posted))
                history.write(self._review.results)
            return self._state(history)

    @contextmanager
    def _changing(self, revision: str | None) -> Iterator[tuple[History, Record]]:
        with _LOCK:
            history = self._history()
            state = self._state(history)
            if revision not in (None, state.revision):
                raise StaleEditsError(self._review, state)
            yield history, state.edits

    def _state(self, history: History) -> EditState:
        marked = self._review.marks().values()
        posted = {
            clip["id"]: any(is_same_stretch(_span(clip), span) for span in marked) for clip in history.edits["clips"]
        }
        edits = _with_posted(history.edits, posted)
        can_undo, can_redo = history.position > 0, history.position < len(history.steps) - 1
        return EditState(cache.key([history.words_key, edits])[:16], edits, can_undo, can_redo)

    def _mark(self, before: Record, after: Record) -> None:
        """Make the marks follow the Posted boxes. A posted clip takes its mark along when its ends move."""
        was = {clip["id"]: _span(clip) for clip in before["clips"] if clip["posted"]}
        now = {clip["id"]: _span(clip) if clip.get("posted") else None for clip in after["clips"]}
        marks = self._review.marks().items()
        # A clip that was only moved onto a posted one shows as posted, but the mark is the other's.
        owners = {_closest(was, span) for _, span in marks}
        now |= {clip_id: was[clip_id] for clip_id in was.keys() - owners if now.get(clip_id)}
        added = [span for clip_id, span in now.items() if span and span != was.get(clip_id)]
        left = [span for clip_id, span in was.items() if now.get(clip_id, span) != span]
        removed = [
            mark for mark, span in marks if span not in added and any(is_same_stretch(span, old) for old in left)
        ]
        self._review.change_marks(added, removed)

    def _history(self) -> History:
        review, selection = self._review, self._review.selection
        path = review.root.inside(review.results / FILE)
        history = read_history(path)
        if history and not self._is_of_episode(history):
            path.rename(earlier_path(review.results))  # another episode was saved over this one's recording
            history = None
        if history is None:
            history = History(**self._identity())
            history.add(first_edits(self._last_rendered() or selection))
            return history
        if self._is_outdated(history):
            shutil.copyfile(path, earlier_path(review.results))
            self._follow(history)
            history = history.model_copy(update=self._identity())
            history.write(review.results)
        check_edits(history.edits, selection.episode.duration, path)
        return history

    def _is_of_episode(self, history: History) -> bool:
        return (Fingerprint.parse(history.fingerprint) or Fingerprint("")).matches(self._review.fingerprint)

    def _is_outdated(self, history: History) -> bool:
        return (history.media_sha256, history.words_key) != (self._review.selection.media_hash, self._review.words_key)

    def _follow(self, history: History) -> None:
        selection = self._review.selection
        with suppress(RhapsodyError):  # the page says what is wrong with the settings
            follow_glossary(history, self._review.settings.glossary)
        is_new_cut = history.media_sha256 != selection.media_hash or not selection.media_hash
        follow(history, selection.episode, is_new_cut=is_new_cut)

    def _identity(self) -> Record:
        review = self._review
        media_hash = review.selection.media_hash
        return {"fingerprint": str(review.fingerprint), "media_sha256": media_hash, "words_key": review.words_key}

    def _last_rendered(self) -> Selection | None:
        """Return what `rhapsody render` last cut of this recording. Edits that were made in a report go on here."""
        review = self._review
        notes = review.library.notes_in(review.exports)
        if notes and holds_episode(notes, review.selection):
            with suppress(RhapsodyError):
                rendered = read_selection(notes.folder / notes.selection).selection
                return rendered if rendered.media_hash == review.selection.media_hash else None
        return None


def _span(clip: Record) -> Span:
    return Span(clip["start"], clip["end"])


def _closest(spans: Mapping[str, Span], mark: Span) -> str | None:
    """Return the id of the clip that a mark is of, if it is of any."""
    same = (clip_id for clip_id, span in spans.items() if is_same_stretch(span, mark))
    return min(same, key=lambda clip_id: math.dist(spans[clip_id], mark), default=None)


def _with_posted(edits: Record, posted: Mapping[str, bool]) -> Record:
    return {**edits, "clips": [{**clip, "posted": posted.get(clip["id"], False)} for clip in edits["clips"]]}
