"""Completing the entries of an index of format 1 from the words that it holds. writing.py migrates the rest."""

from contextlib import suppress
from dataclasses import replace

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.language import language_of
from rhapsody_dataset.sources import find_episodes
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_dataset.sources.info import describe
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.search.entries import Details
from rhapsody_studio.search.paths import actual_path, stored_path
from rhapsody_studio.search.rows import episode_rows
from rhapsody_studio.search.writing import Writer
from rhapsody_studio.show.settings import Settings


def complete_entries(writer: Writer) -> None:
    """Give a fingerprint and details to each entry that lacks them. Nothing is transcribed or embedded."""
    incomplete = {episode_id: entry for episode_id, entry in writer.entries.items() if not entry.fingerprint}
    for episode_id, entry in progress(incomplete.items(), "Upgrading the index"):
        rows = writer.rows_of(episode_id)
        episode = entry.episode(rows, writer.path)
        source, title = actual_path(entry.source, writer.path), rows["title"][0].as_py()
        # Chapters were not stored, so an episode whose files are out of reach is scored without them.
        with suppress(RhapsodyError, OSError):
            episode = replace(describe(find_episodes(source)[0]), words=episode.words)
        episode = replace(
            episode, title="" if title == episode_id else title, language=language_of(episode.words, episode.language)
        )
        fields = {
            "source": stored_path(source, writer.path),
            "fingerprint": str(Fingerprint.of_words(episode.words)),
            "details": Details.of(episode),
        }
        writer.put(episode_rows(episode_id, entry.model_copy(update=fields), rows.to_pydict()))
    writer.commit()


def format_1_state(job: Job, settings: Settings, config_name: str | None, asr: Asr) -> str:
    """Return the `state` that format 1 gave these files with the shipped models, so that they need no transcribing."""
    recognizer = (
        f"Asr(engine={asr.engine!r}, model={asr.model!r}, align_model={asr.align_model!r}, language={asr.language!r})"
    )
    speakers = {label: name for label, name in settings.speakers.items() if isinstance(name, str)}
    return cache.key([job.state(), settings.glossary, speakers, config_name, [recognizer, None, None]])
