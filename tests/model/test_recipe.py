from pathlib import Path

import pytest
import torch
from transformers.integrations import integration_utils

from rhapsody_dataset import RhapsodyError
from rhapsody_model.training import trainer
from rhapsody_model.training.kinds import new_model
from rhapsody_model.training.recipe import read_recipe
from rhapsody_model.training.trainer import training_arguments
from tests.helpers import ROOT

CONFIGS = ROOT / "training" / "configs"
COMPACT = CONFIGS / "compact.yaml"


@pytest.mark.parametrize("name", ["compact", "llama", "llama-cpu", "llama-text", "llama-dva", "llama-hubert"])
def test_every_config_is_valid(name):
    assert read_recipe(CONFIGS / f"{name}.yaml", {}).output_dir == f"runs/{name}"


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("recutt", 0.1, "unknown key 'recutt'. Did you mean recut?"),
        ("training.learnig_rate", 1, "Did you mean learning_rate?"),
        ("model.member", 1, "Did you mean members?"),
        ("processor.passage_second", 1, "Did you mean passage_seconds?"),
        ("kind", "lama", "kind should be 'compact' or 'llama', not 'lama'."),
        ("kind", None, "kind is missing"),
        ("kind", "llama", "recut or start_from, which are for the compact model"),
        ("recut", 1, "recut should be less than 1, not 1."),
        ("training", [1], "training should be a table of keys and values, not [1]."),
        ("training.max_steps", "ten", "training.max_steps should be a whole number, not 'ten'"),
        ("training.learning_rate", "0,003", "with a decimal point and no commas"),
        ("training.learning_rate", float("nan"), "should be a number, not nan."),
        ("dataset.name", "a", "dataset has no keys under it"),
    ],
)
def test_a_fault_is_one_line_that_names_its_key(key, value, message):
    with pytest.raises(RhapsodyError) as refusal:
        read_recipe(COMPACT, {key: value})
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_value_takes_the_type_of_its_key():
    recipe = read_recipe(COMPACT, {"training.learning_rate": "3e-4", "training.run_name": 2025})
    assert recipe.training["learning_rate"] == 0.0003
    assert recipe.training["run_name"] == "2025"


def test_a_model_section_of_release_0_1_0_still_applies():
    model, _ = new_model(read_recipe(COMPACT, {"model.kind_scale": 3}))
    assert model.config.style_scale == 3


@pytest.mark.parametrize("section", ["model", "processor"])
def test_term_buckets_set_in_either_section_hold_for_both(section):
    model, processor = new_model(read_recipe(COMPACT, {f"{section}.term_buckets": 256}))
    assert len(model.term_weights) == processor.term_buckets == 256


def arguments_of(name, folder, overrides=()):
    return training_arguments(read_recipe(CONFIGS / f"{name}.yaml", dict(overrides)), folder, validated=True)


def test_a_path_under_config_dir_is_the_same_from_any_folder(monkeypatch):
    monkeypatch.chdir(CONFIGS)
    assert read_recipe(Path("llama.yaml"), {}).dataset == str(ROOT.resolve() / "rhapsody")


@pytest.mark.parametrize("name", ["llama-text", "llama-dva", "llama-hubert"])
def test_the_papers_configs_step_as_the_authors_code_does(name, tmp_path):
    arguments = arguments_of(name, tmp_path)
    assert arguments.lr_scheduler_type == "constant"
    assert arguments.max_grad_norm == 0
    assert arguments.train_batch_size * arguments.gradient_accumulation_steps == 8


def test_a_step_keeps_its_episodes_whatever_the_batch(tmp_path):
    arguments = arguments_of("llama-text", tmp_path, {"training.per_device_train_batch_size": 4})
    assert arguments.gradient_accumulation_steps == 2


def test_a_step_that_processes_cannot_share_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "3")
    with pytest.raises(RhapsodyError, match="episodes_per_step is 8, which is no multiple of the 3"):
        arguments_of("llama-text", tmp_path)


@pytest.mark.parametrize("is_fast", [False, True])
def test_bfloat16_is_used_only_where_the_cpu_has_it(is_fast, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: is_fast)
    assert arguments_of("llama", tmp_path, {"training.use_cpu": True}).bf16 == is_fast


def test_one_process_takes_one_of_several_gpus(tmp_path, monkeypatch):
    class OnFourGpus(trainer.TrainingArguments):
        def __post_init__(self):
            super().__post_init__()
            self._n_gpu = 4
            assert self.train_batch_size == 4

    monkeypatch.setattr(trainer, "TrainingArguments", OnFourGpus)
    assert arguments_of("llama-text", tmp_path).train_batch_size == 1


def test_a_reporter_without_its_library_is_refused_in_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(integration_utils, "is_tensorboard_available", lambda: False)
    with pytest.raises(RhapsodyError, match="not usable: TensorBoardCallback requires tensorboard"):
        arguments_of("compact", tmp_path, {"training.report_to": "tensorboard"})
