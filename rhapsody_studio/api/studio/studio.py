"""A studio on a folder: its episodes, its queue, its search and its show."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.files import sole_writer
from rhapsody_studio.api.options import PathLike, check_choice
from rhapsody_studio.api.studio import analysing, exporting, playing, previews, searching, suggesting
from rhapsody_studio.api.studio.editing import Editor
from rhapsody_studio.api.studio.history import Record
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.review import Review
from rhapsody_studio.api.studio.root import Root
from rhapsody_studio.api.studio.show_settings import ShowSettings
from rhapsody_studio.api.studio.task_queue import TaskQueue
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.api.studio.uploads import MAX_UPLOAD_MB, Uploads
from rhapsody_studio.api.studio.worker import Worker
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.summaries import default_writer


class Studio:
    """Use it in a `with` block, which holds the folder against a second studio, and runs the queue.

    Args:
        folder: The one that holds the episodes and their results.
        writer: Who writes titles and show notes: "local" or "quote". The studio sends no paid requests.
        max_upload_mb: The most that one uploaded recording may have.
    """

    def __init__(self, folder: PathLike, *, writer: str | None = None, max_upload_mb: int = MAX_UPLOAD_MB) -> None:
        if not Path(folder).is_dir():
            cause = "is a file" if Path(folder).exists() else "does not exist"
            raise RhapsodyError(f"{folder} {cause}. Give the folder that holds your episodes, or an empty one.")
        self._writer = writer or default_writer()
        check_choice("The studio's writer", self._writer, ("local", "quote"))
        self.root = Root(Path(folder).resolve())
        self.root.check_links(self.root.state)
        self.library = Library(self.root)
        self.uploads = Uploads(self.root, max_upload_mb)
        self.search = searching.Search(self.library)
        self.show = ShowSettings(self.library)
        self._adviser = Worker(self.root.path)
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self.root.state.mkdir(exist_ok=True)
            refusal = f"A studio is open on {self.root.path} already. Use its page, or stop it first."
            cleanup.enter_context(sole_writer(self.root.state / "lock", refusal))
            self.uploads.discard()
            self.queue = TaskQueue(self.root, self._perform)
            self.queue.start()
            cleanup.callback(self.queue.close)
            cleanup.callback(self._adviser.close)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def review(self, key: str) -> Review:
        """Open an episode that has results."""
        return Review(self.library, key)

    def add_file(self, name: str) -> Task:
        """Queue an episode that lies in the folder."""
        return self.queue.add(analysing.file_task(self.root, self.root.inside(name)))

    def add_upload(self, batch: str) -> tuple[list[Task], list[str]]:
        """Move a batch of `uploads` among the episodes and queue them. Return their tasks, and any unused files."""
        placed = self.uploads.place_episodes(batch, self.library.home())
        return [self.queue.add(analysing.file_task(self.root, path)) for path in placed.episodes], placed.unused

    def add_link(self, url: str, latest: int = 1) -> Task:
        """Queue the recording at a URL, or a feed's newest episodes."""
        return self.queue.add(analysing.link_task(url, latest))

    def analyse_again(self, key: str) -> Task:
        """Queue an episode that has results, such as after its show's glossary has changed. Its edits stay."""
        review = self.review(key)
        source = review.source or review.notes.source_path
        if not (self.root.holds(source) and source.is_file()):
            raise RhapsodyError(f"{source.name} is not in the studio's folder, so it cannot be analysed again.")
        return self.queue.add(analysing.file_task(self.root, source, key))

    def retry(self, task_id: str) -> Task:
        """Queue a task again. An export takes the edits that are in force now."""
        task = self.queue.task(task_id)
        renewed = exporting.export_again(self.review(task.arguments["key"]), task) if task.kind == "export" else None
        return self.queue.retry(task_id, renewed)

    def update_search(self) -> Task | None:
        """Queue the indexing of whatever has changed, if anything has."""
        task = self.search.update_task()
        running = (each for each in self.queue.tasks() if each.kind == "index" and each.is_open)
        return task and (next(running, None) or self.queue.add(task))

    def clips_on_topic(self, key: str, topic: str) -> list[Clip]:
        """Return an episode's best passages about a subject."""
        return self._adviser.call(suggesting.clips_on_topic, self.root, key, topic)

    def tightened(self, key: str, clip: Record) -> Clip:
        """Return a clip with its fillers and long pauses cut out."""
        return self._adviser.call(suggesting.tightened, self.root, key, clip)

    def add_clip_around(self, key: str, seconds: float) -> str:
        """Add to an episode's edits the best clip that holds a moment, and return its id."""
        clip = self._adviser.call(suggesting.clip_around, self.root, key, seconds)
        return Editor(self.review(key)).add_clip(clip, seconds)

    def _perform(self, task: Task, worker: Worker) -> Sequence[Task]:
        match task.kind:
            case "link":
                return worker.call(analysing.list_link, task.arguments["link"], task.arguments["latest"], listener=task)
            case "episode":
                task.episode = worker.call(analysing.analyse, self.root, task.arguments, self._writer, listener=task)
                return self._after_analysis(self.review(task.episode))
            case "index":
                worker.call(searching.update_index, self.root, listener=task)
            case "export":
                worker.call(exporting.export, self.root, task.arguments, listener=task)
            case "playable":
                worker.call(playing.make_copy, self.root, task.arguments["key"], listener=task)
            case "framing":
                worker.call(previews.prepare_framing, self.root, task.arguments["key"], listener=task)
        return []

    def _after_analysis(self, review: Review) -> list[Task]:
        tasks = [self.search.update_task()]
        playability = playing.playability_of(review) if review.selection.episode.media else None
        if playability and playability.needs_copy and not playing.copy_of(review):
            tasks.append(playing.copy_task(review))
        if playability and playability.has_picture:
            tasks.append(previews.framing_task(review))
        return list(filter(None, tasks))
