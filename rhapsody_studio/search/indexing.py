"""Keeping an index in step with the episodes that a user names, and with the models that score them."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from rhapsody_dataset import Episode, RhapsodyError
from rhapsody_dataset.segments import SEGMENTS
from rhapsody_dataset.sources import EpisodeFiles
from rhapsody_dataset.sources.identity import Fingerprint, Known
from rhapsody_dataset.sources.loading import with_found_speakers
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import Estimated, SetupError, describe_error
from rhapsody_dataset.utils.files import whole_text
from rhapsody_dataset.utils.llm import LlmSettings
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.criteria import proxies
from rhapsody_studio.criteria.classifier import Classifiers
from rhapsody_studio.episodes.analysis import Analyser
from rhapsody_studio.episodes.batch import Batch, Failure
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.episodes.versions import scoring_state
from rhapsody_studio.search import rows
from rhapsody_studio.search.catalogue import Catalogue
from rhapsody_studio.search.entries import Details, Entry
from rhapsody_studio.search.migration import complete_entries, format_1_state
from rhapsody_studio.search.models import Models
from rhapsody_studio.search.paths import actual_path, stored_path
from rhapsody_studio.search.writing import Writer
from rhapsody_studio.show.settings import Settings
from rhapsody_studio.show.speakers import EpisodeSpeakers, without_other_episodes

logger = logging.getLogger(__name__)

# The model knows English alone, so other languages get a score that moves nothing up or down.
_NEUTRAL_SCORES = [0.5] * SEGMENTS


@dataclass
class Changes:
    """What a run did to an index. The lists hold episodes' ids."""

    indexed: list[str] = field(default_factory=list)
    """Named, and given new words or new scores."""
    unchanged: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    """With the same words, in another place or under another name."""
    removed: list[str] = field(default_factory=list)
    rescored: list[str] = field(default_factory=list)
    """Not named, and scored with new weights from the words that the index held."""
    failures: list[Failure] = field(default_factory=list)
    """The sources and episodes that could not be read, each with its error."""


class Indexer:
    """One run over an index.

    Args:
        writer: The index.
        models: Those to use. The index remembers them once they have served.
        config: A show's settings, in place of the nearest to each episode.
        llm: For a scoring model that reads summaries. Without it, no request is sent.
    """

    def __init__(self, writer: Writer, models: Models, config: Path | None, llm: LlmSettings | None) -> None:
        self._writer, self._index, self._config = writer, writer.path, config
        self._asr, self._stored_models = models.asr, models.stored(writer.path)
        self._classifiers = Classifiers.load(Path(models.criteria)) if models.criteria else None
        self._analyser = Analyser(models.model, models.asr, llm, english_only=False)
        self._analyser.warn_of_unused_llm()
        self._model_state = scoring_state(models.model)
        own_weights = sorted(Path(models.criteria).glob("*.safetensors")) if models.criteria else []
        self._criteria_state = cache.key([cache.content_hash(path) for path in (proxies.WEIGHTS, *own_weights)])
        complete_entries(writer)
        self._catalogue = Catalogue(writer.path, writer.entries)
        self._changes = Changes()

    def update(self, batch: Batch, folders: Sequence[Path]) -> Changes:
        """Index a batch, drop the episodes that have left `folders`, and score again what older weights scored."""
        # Each step settles what it can before the next, so that no newcomer takes the id of an episode that is found.
        jobs = [job for job in batch.jobs if not self._is_unchanged(job)]
        jobs = [job for job in jobs if not self._is_only_moved(job)]
        jobs.sort(key=lambda job: not self._catalogue.in_place_of(job))
        list(batch.run(self._read, jobs))
        self._changes.removed = self._catalogue.departed(folders, batch.jobs)
        self._writer.remove(self._changes.removed)
        is_all_scored = self._score_again()
        if is_all_scored and not jobs:
            self._remember_models()
        self._changes.failures = batch.failures
        return self._changes

    def _is_unchanged(self, job: Job) -> bool:
        """Whether an episode is just as it was indexed, by its files' sizes and times, or by asking its publisher."""
        with suppress(RhapsodyError, OSError):  # it is reported when its turn comes to be read
            settings = job.settings(self._config)
            for episode_id in self._catalogue.in_place_of(job):
                entry = self._writer.entries[episode_id]
                is_same = entry.state == self._state(job, settings, entry.names) and not entry.may_gain_speakers
                if is_same and (job.files or self._is_download_current(job, entry)):
                    self._catalogue.claim(episode_id)
                    self._changes.unchanged.append(episode_id)
                    return True
        return False

    def _is_download_current(self, job: Job, entry: Entry) -> bool:
        download = Known(Fingerprint.parse(entry.fingerprint), actual_path(entry.source, self._index))
        return not download.has_left() and not job.has_changed(self._download_folder(job))

    def _download_folder(self, job: Job) -> Path:
        """An episode's download stays where it is when a new token gives it other keys."""
        sources = (self._writer.entries[episode_id].source for episode_id in self._catalogue.in_place_of(job))
        folders = (actual_path(source, self._index).parent for source in sources)
        return next((folder for folder in folders if folder.is_relative_to(cache.cache_root())), job.home())

    def _is_only_moved(self, job: Job) -> bool:
        """Follow a local episode whose files hold what they did, wherever they lie and whatever their times."""
        if job.files is None:
            return False
        try:
            candidates = [*self._catalogue.in_place_of(job), *self._catalogue.perhaps_moved_to(job.files)]
            return self._keep_words(job, job.files, job.settings(self._config), candidates)
        except SetupError:
            raise
        except (RhapsodyError, OSError, Estimated):  # it is reported when its turn comes to be read
            return False

    def _keep_words(self, job: Job, files: EpisodeFiles, settings: Settings, candidates: Sequence[str]) -> bool:
        """Point the first candidate that was made from such files at them. Return whether there was one."""
        if not candidates:
            return False
        hashes = _hashes(job, files)
        # A transcript is quick to read again, and may be read better than it was.
        earlier_state = format_1_state(job, settings, self._config.name if self._config else None, self._asr)
        for episode_id in candidates:
            entry = self._writer.entries[episode_id]
            names = [*entry.names, *files.names]
            speakers = without_other_episodes(settings.speakers, names)
            has_table = any(isinstance(value, EpisodeSpeakers) for value in speakers.values())
            is_of_format_1 = entry.state == earlier_state and job.files and not files.transcripts and not has_table
            if entry.may_gain_speakers and not entry.word_timed:  # only its transcript tells how finely it is timed
                continue
            if entry.content == self._content(hashes, files, settings, names) or is_of_format_1:
                own_id, stem = entry.names[:2]
                episode = replace(
                    entry.episode(self._writer.rows_of(episode_id), self._index),
                    id=files.stem if own_id == stem else own_id,
                    origin=str(files.origin),
                    media=files.media,
                )
                if entry.may_gain_speakers and settings.find_speakers:
                    episode = with_found_speakers(episode)
                self._store(job, files, settings, episode, Fingerprint.of(episode), episode_id)
                return True
        return False

    def _read(self, job: Job) -> None:
        settings = job.settings(self._config)
        reader = self._analyser.reader
        if job.fetch:
            files = job.fetch(self._download_folder(job), reader.transcriber(settings))
            if self._keep_words(job, files, settings, self._catalogue.in_place_of(job)):
                return
        else:
            files = job.get(reader.transcriber(settings))
        self._analyser.check(files)
        episode = reader.read(files, settings)
        fingerprint = Fingerprint.of(episode)
        earlier_id = self._catalogue.recognize(job, files, episode, fingerprint)
        self._store(job, files, settings, episode, fingerprint, earlier_id)

    def _store(
        self,
        job: Job,
        files: EpisodeFiles,
        settings: Settings,
        episode: Episode,
        fingerprint: Fingerprint,
        earlier_id: str | None,
    ) -> None:
        """Put an episode into the index, as a new one or in the place of the entry `earlier_id`."""
        source = files.media or files.origin
        if whole_text(str(source.resolve())) != str(source.resolve()):
            raise RhapsodyError(f"{whole_text(str(source))} has a name that is not UTF-8. Rename it.")
        earlier = self._writer.entries[earlier_id] if earlier_id else None
        names = [episode.id, *files.names]
        entry = Entry(
            identity=self._catalogue.identity_of(job),
            source=stored_path(source, self._index),
            bytes=source.stat().st_size,
            names=names,
            config=stored_path(self._config, self._index) if self._config else None,
            state=self._state(job, settings, names),
            content=self._content(_hashes(job, files), files, settings, names),
            fingerprint=str(fingerprint),
            keys=list(dict.fromkeys([*job.keys, *(earlier.keys if earlier else ())])),
            duration=episode.duration,
            has_media=episode.media is not None,
            word_timed=episode.word_timed,
            details=Details.of(episode),
            speakers_sought=True,
            scores=[],
        )
        columns = rows.word_columns(episode.words)
        stored = self._writer.rows_of(earlier_id).to_pydict() if earlier_id else {}
        if earlier and all(stored[name] == values for name, values in columns.items()):
            columns = stored
            if earlier.has_inputs_of(entry):
                entry = entry.model_copy(update=earlier.model_dump(include={"scores", "model_state", "criteria_state"}))
            outcome = self._changes.unchanged if earlier.source == entry.source else self._changes.moved
        else:
            outcome = self._changes.indexed
        if outcome is self._changes.unchanged and self._is_stale(entry):
            outcome = self._changes.indexed
        entry, columns = self._scored(episode, entry, columns)

        # An info file that now gives another id has the last word. A new name for the files does not.
        has_new_id = earlier and job.files and episode.id not in (files.stem, earlier.names[0])
        if earlier_id and has_new_id:
            self._writer.remove([earlier_id])
            self._catalogue.forget(earlier_id)
        episode_id = earlier_id if earlier_id and not has_new_id else self._catalogue.free_id(episode.id, source)
        self._put(episode_id, entry, columns)
        self._catalogue.claim(episode_id)
        outcome.append(episode_id)

    def _is_stale(self, entry: Entry) -> bool:
        return entry.model_state != self._model_state or entry.criteria_state != self._criteria_state

    def _scored(self, episode: Episode, entry: Entry, columns: rows.Columns) -> tuple[Entry, rows.Columns]:
        """Add whatever an entry and its columns lack, or have from other weights than today's."""
        if entry.model_state != self._model_state:
            scores = self._analyser.scores(episode) if episode.language == "en" else _NEUTRAL_SCORES
            fields = {"scores": [round(score, 4) for score in scores], "model_state": self._model_state}
            entry = entry.model_copy(update=fields)
        if "vector" not in columns:
            columns = columns | rows.meaning_columns(episode.words)
        if entry.criteria_state != self._criteria_state:
            columns = columns | rows.criteria_columns(episode, columns["text"], self._classifiers)
            entry = entry.model_copy(update={"criteria_state": self._criteria_state})
        return entry, columns

    def _score_again(self) -> bool:
        """Score, from their stored words, the episodes that other weights scored. Return whether all could be."""
        stale = {episode_id: entry for episode_id, entry in self._writer.entries.items() if self._is_stale(entry)}
        scored = set()
        for episode_id, entry in progress(stale.items(), "Scoring again"):
            stored = self._writer.rows_of(episode_id)
            try:
                self._put(episode_id, *self._scored(entry.episode(stored, self._index), entry, stored.to_pydict()))
            except SetupError:
                raise
            except Estimated:
                continue
            except (RhapsodyError, OSError) as error:
                logger.warning("%s keeps its earlier scores: %s", episode_id, describe_error(error))
            else:
                scored.add(episode_id)
        changes = self._changes
        changes.rescored = sorted(scored.difference(changes.unchanged))
        changes.indexed += [episode_id for episode_id in changes.unchanged if episode_id in scored]
        changes.unchanged = [episode_id for episode_id in changes.unchanged if episode_id not in scored]
        return len(scored) == len(stale)

    def _put(self, episode_id: str, entry: Entry, columns: rows.Columns) -> None:
        self._remember_models()
        self._writer.put(rows.episode_rows(episode_id, entry, columns))
        self._catalogue.note(episode_id, entry)

    def _remember_models(self) -> None:
        models, record = self._stored_models, self._writer.record
        if models != Models(record.model, record.criteria, record.asr):
            self._writer.remember(model=models.model, criteria=models.criteria, asr=models.asr)

    def _state(self, job: Job, settings: Settings, names: Sequence[str]) -> str:
        config = stored_path(self._config, self._index) if self._config else None
        return cache.key([job.state(), job.keys, config, self._what_shapes_words(settings, names)])

    def _content(self, hashes: Sequence[str], files: EpisodeFiles, settings: Settings, names: Sequence[str]) -> str:
        return cache.key([hashes, files.listed, self._what_shapes_words(settings, names)])

    def _what_shapes_words(self, settings: Settings, names: Sequence[str]) -> object:
        """Name it for the episode that goes by these names. Naming another's speakers leaves it the same."""
        speakers = {
            key: value if isinstance(value, str) else asdict(value)
            for key, value in without_other_episodes(settings.speakers, names).items()
        }
        shaping = [settings.glossary, speakers, asdict(self._stored_models.asr)]
        return shaping if settings.find_speakers else [*shaping, "no speakers are sought"]


def _hashes(job: Job, files: EpisodeFiles) -> list[str]:
    # A download's info file is our own record of it, and changes with a feed's token.
    return [cache.content_hash(path) for path in files.paths if job.files or path != files.info]
