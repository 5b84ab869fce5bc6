"""Running a baseline or a trained model on a split, or reading what another system made of it."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from podcast_highlight.measures import top_indices
from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.features.keywords import KEYWORD_MODEL, tokens_of
from rhapsody_dataset.reading import Source, labels_of
from rhapsody_dataset.rows import Row
from rhapsody_dataset.sources import find_episodes
from rhapsody_dataset.sources.info import describe
from rhapsody_dataset.splits import fold_of
from rhapsody_dataset.utils.llm import Client, LlmSettings
from rhapsody_dataset.utils.machine import torch_device
from rhapsody_dataset.utils.terminal import progress
from rhapsody_model.evaluation.baselines import bm25, chance
from rhapsody_model.evaluation.baselines.zero_shot import Question, ask_all, load_prompt
from rhapsody_model.evaluation.measuring import Episodes, Output, Result, result_of
from rhapsody_model.evaluation.output_files import read_outputs
from rhapsody_model.loading import SHIPPED_MODELS, episodes_seen, load_model, weights_digest
from rhapsody_model.models.modeling_compact import CompactForSegmentHighlight
from rhapsody_model.models.position_features import CHAPTER_INPUTS
from rhapsody_model.models.processing_rows import RowProcessor, metadata_of
from rhapsody_model.public_names import audio_model_name, without_local_paths
from rhapsody_model.training.examples import Examples

logger = logging.getLogger(__name__)

NAMES = (
    "random, frequency, bm25, zero-shot[=LLM], zero-shot-audio[=LLM], compact, llama, "
    "a trained model's folder or Hub name, or NAME=FILE.jsonl"
)
_ZERO_SHOT = ("zero-shot", "zero-shot-audio")


@dataclass(frozen=True)
class Trial:
    """A split of a dataset, and the settings that systems need to run on it.

    Args:
        dataset: A folder or a Hub name.
        split: The split to score.
        limit: Score only its first episodes.
        folds: Score only its episodes in these folds, such as those that chose no setting.
        hide_chapters: Keep the creator's chapters from a model that reads them.
        llm, prompt, audio_dir, max_segment_words: For the zero-shot systems.
        trials, seed: For the random and frequency baselines.
    """

    dataset: str
    split: str = "test"
    limit: int | None = None
    folds: tuple[int, ...] = ()
    hide_chapters: bool = False
    llm: LlmSettings = field(default_factory=LlmSettings)
    prompt: Path | None = None
    audio_dir: Path | None = None
    max_segment_words: int | None = None
    trials: int = chance.TRIALS
    seed: int = 0

    @cached_property
    def source(self) -> Source:
        """The opened dataset."""
        return Source(self.dataset)

    def rows(self, *columns: str) -> Any:
        """Return the episodes to score as a `datasets.Dataset`, with `vid`, `gt` and these columns."""
        rows = self.source.rows(self.split, columns)
        if self.folds:
            chosen = [at for at, episode_id in enumerate(rows["vid"]) if fold_of(episode_id) in self.folds]
            if not chosen:
                raise RhapsodyError(f"The {self.split} split of {self.dataset} has no episode in those folds.")
            rows = rows.select(chosen)
        return rows.select(range(min(self.limit or len(rows), len(rows))))

    @cached_property
    def episodes(self) -> Episodes:
        """Their labels and graphs."""
        rows = self.rows("highlights", "duration", "category", "metadata").to_list()
        return Episodes(
            [row["vid"] for row in rows],
            np.array([row["gt"] for row in rows], float),
            [labels_of(row) for row in rows],
            np.array([row.get("duration") or metadata_of(row).get("duration") or np.nan for row in rows]) / 60,
            [row.get("category") or next(iter(metadata_of(row).get("categories") or ()), "Unknown") for row in rows],
        )

    @cached_property
    def texts(self) -> tuple[str, list[Row]]:
        """The column that text systems read, summaries if there are any, and each episode's title and texts."""
        rows = self.rows("title", "segment_summaries", "segment_texts").to_list()
        for column in ("segment_summaries", "segment_texts"):
            if all(row.get(column) for row in rows):
                return column, [{"title": row.get("title") or "", "texts": row[column]} for row in rows]
        raise RhapsodyError(f"{self.dataset} has neither segment_summaries nor segment_texts for every episode.")


def run_system(name: str, trial: Trial) -> Result:
    """Measure the system that the command line calls `name`: one of NAMES."""
    label = label_of(name, trial)
    prefix, _, value = name.partition("=")
    if name in ("random", "frequency"):
        return _chance(name, trial)
    if name == "bm25":
        return _bm25(trial)
    if name in SHIPPED_MODELS:
        return _trained(label, SHIPPED_MODELS[name], trial)
    if _is_output_file(value or name):
        return _from_file(label, Path(value or name), trial)
    if prefix in _ZERO_SHOT:
        settings = replace(trial.llm, model=value or trial.llm.model)
        return _zero_shot(label, settings, trial, with_audio=prefix == "zero-shot-audio")
    if value or "/" in name or Path(name).is_dir():
        return _trained(label, value or name, trial)
    raise RhapsodyError(f"There is no system {name!r}. Choose from {NAMES}.")


def label_of(name: str, trial: Trial) -> str:
    """Return what tables call a system. A model goes by its Hub name, or by its folder and that one's parent."""
    prefix, _, value = name.partition("=")
    if prefix in _ZERO_SHOT and not _is_output_file(value):
        return f"{prefix} {without_local_paths(value or trial.llm.model)}"
    if prefix and value:
        return prefix
    path = Path(value or name)
    if _is_output_file(value or name):
        return path.stem
    if path.parent.name in ("", "..") or path.parent.resolve() == Path.home().resolve():
        return without_local_paths(value or name)
    return f"{path.parent.name}/{path.name}"


def _is_output_file(name: str) -> bool:
    return Path(name).suffix.lower() in (".jsonl", ".ndjson", ".json") and not Path(name).is_dir()


def _from_file(label: str, path: Path, trial: Trial) -> Result:
    outputs = read_outputs(path.expanduser(), trial.episodes.ids)
    missing = [vid for vid, output in zip(trial.episodes.ids, outputs, strict=True) if output.status == "missing"]
    if missing:
        logger.warning("%s lacks %d episodes, such as %s. Each counts as no guess.", path, len(missing), missing[0])
    return result_of(label, trial.episodes, outputs)


def _chance(name: str, trial: Trial) -> Result:
    labels = [labels_of(row) for row in trial.source.rows("train", ["highlights"])]
    if name == "random":
        measures = chance.random_measures(trial.episodes, labels, trials=trial.trials, seed=trial.seed)
        outputs = chance.random_outputs(trial.episodes, labels, seed=trial.seed)
    else:
        measures = chance.frequency_measures(trial.episodes, labels, trials=trial.trials, seed=trial.seed)
        outputs = chance.frequency_outputs(trial.episodes, labels, seed=trial.seed)
    return Result(name, measures, details={"trials": trial.trials, "seed": trial.seed}, outputs=outputs)


def _bm25(trial: Trial) -> Result:
    column, rows = trial.texts
    titles = [row["title"] for row in rows]
    if trial.source.first_row(trial.split, ["summary_model"]).get("summary_model") == KEYWORD_MODEL:
        titles = [" ".join(tokens_of(title)) for title in titles]  # keywords have no capitals or punctuation to match
    scores = [bm25.bm25_scores(title, row["texts"]).tolist() for title, row in zip(titles, rows, strict=True)]
    outputs = [Output(top_indices(values, bm25.MAX_PREDICTIONS, bm25.THRESHOLD), values) for values in scores]
    return result_of("bm25", trial.episodes, outputs, reads=column)


def _zero_shot(label: str, settings: LlmSettings, trial: Trial, *, with_audio: bool) -> Result:
    client, prompt = Client(settings), load_prompt(trial.prompt, with_audio=with_audio)
    column, rows = trial.texts
    media = _recordings(trial) if with_audio else {}
    questions = [
        Question(
            row["title"],
            [" ".join(text.split()[: trial.max_segment_words]) for text in row["texts"]],
            float(np.nan_to_num(minutes)) * 60,
            media.get(episode_id),
        )
        for row, episode_id, minutes in zip(rows, trial.episodes.ids, trial.episodes.minutes, strict=True)
    ]
    answers = list(ask_all(client, prompt, questions))
    result = result_of(
        label,
        trial.episodes,
        [Output(answer.indices or (), status=answer.status) for answer in answers],
        reads=column,
        max_segment_words=trial.max_segment_words,
        prompt=trial.prompt and trial.prompt.name,
    )
    for status, count in result.unanswered.items():
        at = next(at for at, answer in enumerate(answers) if answer.status == status)
        logger.warning(
            "%s: %d %s, such as %s: %.150r", settings.model, count, status, trial.episodes.ids[at], answers[at].detail
        )
    return result


def _recordings(trial: Trial) -> dict[str, Path]:
    if trial.audio_dir is None:
        raise RhapsodyError("zero-shot-audio needs --audio-dir: a folder of recordings named by their episodes' ids.")
    media = {describe(files).id: files.media for files in find_episodes(trial.audio_dir) if files.media}
    if missing := [episode_id for episode_id in trial.episodes.ids if episode_id not in media]:
        raise RhapsodyError(f"{trial.audio_dir} lacks the audio of {len(missing)} episodes, such as {missing[0]}.")
    return media


def _trained(label: str, name: str, trial: Trial) -> Result:
    model, processor = load_model(name)
    seen = set(episodes_seen(name))
    if seen.issuperset(trial.episodes.ids):
        raise RhapsodyError(
            f"{label} was trained on every episode of the {trial.split} split, so a score would mean nothing."
        )
    rows = _rows_for(processor, name, trial)
    wanted = set(trial.episodes.ids) - seen
    examples = Examples(rows.select([at for at, episode in enumerate(rows["vid"]) if episode in wanted]), processor)

    model.to(torch_device())
    config, by_id, with_chapters = model.config, {}, 0
    for at, episode_id in enumerate(progress(examples.ids, label)):
        inputs = examples[at]
        chapters = {input_name: inputs[input_name] for input_name in CHAPTER_INPUTS if input_name in inputs}
        if trial.hide_chapters:
            inputs |= {input_name: np.zeros_like(values) for input_name, values in chapters.items()}
        elif any(values.any() for values in chapters.values()):
            with_chapters += 1
        with torch.inference_mode():
            scores = model(**processor.pad([inputs]).to(model.device)).scores[0].tolist()
        by_id[episode_id] = Output(top_indices(scores, config.max_predictions, config.threshold), scores)

    outputs = [
        by_id.get(episode_id, Output(status="trained on" if episode_id in seen else "no audio"))
        for episode_id in trial.episodes.ids
    ]
    details = {"threshold": config.threshold, "weights": weights_digest(name)}
    if isinstance(model, CompactForSegmentHighlight):
        details |= {"chapters": "hidden" if trial.hide_chapters else "given", "episodes_with_chapters": with_chapters}
        if trial.hide_chapters:
            label += ", chapters hidden"
    return result_of(label, trial.episodes, outputs, **details)


def _rows_for(processor: RowProcessor, name: str, trial: Trial) -> Any:
    """Return the split with the columns that a model reads. Audio features must be those that it was trained on."""
    feature = getattr(processor, "audio_feature", None)
    rows = Source(trial.dataset, feature).rows(trial.split, [*processor.columns, "audio_model"])
    if feature and "audio_model" in rows.column_names:
        trained_on, given = audio_model_name(processor.audio_model), audio_model_name(rows[0]["audio_model"])
        if trained_on != given:
            raise RhapsodyError(f"{name} was trained on features of {trained_on}, not of {given}.")
    return rows
