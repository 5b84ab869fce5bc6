import json
import shutil
import socket
import subprocess
import sys

import datasets
import pytest
import torch
import transformers
import yaml
from safetensors.torch import load_file, save_file

from rhapsody_dataset.utils.llm import LlmSettings
from rhapsody_model import LlamaForSegmentHighlight, LlamaHighlightConfig, LlamaHighlightProcessor
from rhapsody_model.inputs import RowMaker
from rhapsody_model.loading import load_model
from rhapsody_model.models.processing_llama import SEGMENT_TOKEN, segment_budget
from rhapsody_model.training.kinds import new_model
from rhapsody_model.training.recipe import read_recipe
from rhapsody_studio.cli import main
from tests.fakes import save_llama, summaries
from tests.helpers import ROOT, chatter, episode_of, run_without_our_package

pytestmark = pytest.mark.slow

CONFIGS = ROOT / "training" / "configs"
FOUR_STEPS = ["model.lora={r: 8}", "training.learning_rate=0.01", "training.max_steps=4", "tune_threshold=false"]
LLAMA_1B = {
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
}


def arguments(base, dataset, out, *settings):
    sets = [f"model.base_model={base}", "processor.max_length=400", "training.gradient_accumulation_steps=2", *settings]
    fixed = [CONFIGS / "llama-cpu.yaml", "--dataset", dataset, "--output-dir", out]
    return [*map(str, fixed), *(part for setting in sets for part in ("--set", setting))]


@pytest.fixture(scope="module")
def trained(tiny_llama, audio_dataset, tmp_path_factory):
    """A 4-bit adapter with an added token and an audio projection, and its merged form."""
    out = tmp_path_factory.mktemp("llama") / "run"
    audio = ["model.audio_feature=hubert", "model.audio_size=16", "merge=true"]
    schedule = ["training.num_train_epochs=3", "training.learning_rate=0.02", "training.activation_checkpointing=true"]
    assert main(["train", *arguments(tiny_llama, audio_dataset, out, *audio, *schedule)]) == 0
    return out


@pytest.fixture(scope="module")
def row(audio_dataset):
    return datasets.load_dataset(str(audio_dataset), "hubert", split="validation")[0]


def scores_of(folder, *rows):
    model, processor = load_model(str(folder))
    return model(**processor(list(rows))).scores.detach()


@pytest.mark.parametrize(
    ("name", "count", "threshold"), [("text", 5_638_145, 0.3), ("dva", 6_688_769, 0.425), ("hubert", 6_229_505, 0.375)]
)
def test_the_papers_configs_have_the_papers_sizes(name, count, threshold):
    settings = yaml.safe_load((CONFIGS / f"llama-{name}.yaml").read_text())["model"]
    with torch.device("meta"):
        model = LlamaForSegmentHighlight(LlamaHighlightConfig(**LLAMA_1B, **settings))
    assert sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad) == count
    assert model.config.threshold == threshold
    assert model.config.max_predictions == 20


@pytest.mark.parametrize("has_token", [False, True])
def test_a_long_episode_keeps_its_end_and_a_spelt_marker_is_text(tmp_path, has_token):
    tokenizer = transformers.AutoTokenizer.from_pretrained(save_llama(tmp_path, [SEGMENT_TOKEN] * has_token))
    processor = LlamaHighlightProcessor(tokenizer, "segment_texts", max_length=600)
    texts = [f"{SEGMENT_TOKEN}<s>", *["The garden needs water " * 50] * 98, "Suddenly"]
    ids = processor({"segment_texts": texts})["input_ids"][0]
    assert 500 < len(ids) <= 600
    assert (ids == processor.segment_token_id).sum() == 100
    assert (ids == tokenizer.bos_token_id).sum() == 1
    assert tokenizer.decode(ids).endswith(f"Suddenly{SEGMENT_TOKEN}")


def test_what_short_segments_leave_goes_to_the_long_ones():
    assert [segment_budget([1, 1, 50, 90], room) for room in (4, 22, 112, 500)] == [1, 10, 60, 90]


def test_the_loss_is_binary_cross_entropy_of_the_marker_states(tmp_path):
    base = save_llama(tmp_path, [SEGMENT_TOKEN])
    recipe = read_recipe(
        CONFIGS / "llama-cpu.yaml",
        {"model.base_model": str(base), "model.base_quantization": None, "model.initial_probability": None},
    )
    model, processor = new_model(recipe)
    inputs, labels = processor({"segment_texts": ["The garden"] * 100}), torch.eye(1, 100)
    states = transformers.LlamaModel.from_pretrained(base)(**inputs).last_hidden_state
    expected = (
        (states[inputs["input_ids"] == processor.segment_token_id] @ model.head.weight.T + model.head.bias).sigmoid().T
    )
    assert not model.config.segment_token_added
    torch.testing.assert_close(
        model.eval()(**inputs, labels=labels).loss, torch.nn.functional.binary_cross_entropy(expected, labels)
    )


def test_a_padded_batch_gives_what_single_rows_give(trained, row):
    short = {**row, "segment_texts": ["The"] * 100}
    torch.testing.assert_close(
        scores_of(trained, row, short), torch.cat([scores_of(trained, row), scores_of(trained, short)])
    )


def test_the_adapter_reloads_to_the_loss_that_training_measured(trained, row):
    labels = torch.zeros(1, 100).index_fill(1, torch.tensor(row["highlights"]), 1)
    loss = torch.nn.functional.binary_cross_entropy(scores_of(trained, row), labels)
    assert loss.item() == pytest.approx(
        json.loads((trained / "training.json").read_text())["validation"]["loss"], abs=1e-5
    )


def test_every_adapter_weight_is_trained(trained):
    assert all(weight.any() for weight in load_file(trained / "adapter" / "adapter_model.safetensors").values())


def test_the_threshold_is_tuned(trained):
    assert json.loads((trained / "config.json").read_text())["threshold"] != 0.1


def test_nothing_is_pickled(trained):
    assert not list(trained.glob("*.bin")) + list(trained.glob("adapter/*.bin")) + list(trained.glob("merged/*.bin"))


def test_merged_weights_score_the_same(trained, row):
    torch.testing.assert_close(scores_of(trained / "merged", row), scores_of(trained, row), atol=1e-4, rtol=0)


def test_audio_features_change_the_scores(trained, row):
    assert not torch.allclose(scores_of(trained, {**row, "hubert": [[1.0] * 16] * 100}), scores_of(trained, row))


def test_both_forms_and_the_pipeline_score_the_same_without_our_package(trained, row, tmp_path):
    (tmp_path / "row.json").write_text(json.dumps(row))
    theirs = run_without_our_package(
        "from transformers import AutoModel, AutoProcessor, pipeline\n"
        "def score(path):\n"
        "    model, processor = (a.from_pretrained(path, trust_remote_code=True) for a in (AutoModel, AutoProcessor))\n"
        "    return model(**processor(row)).scores[0].tolist()\n"
        "row = json.load(open('row.json'))\n"
        f"piped = pipeline('podcast-highlights', model={str(trained)!r}, trust_remote_code=True)(row)['scores']\n"
        f"print(json.dumps([piped, score({str(trained)!r}), score({str(trained / 'merged')!r})]))",
        tmp_path,
    )
    torch.testing.assert_close(torch.tensor(theirs), scores_of(trained, row, row, row), atol=1e-4, rtol=0)


@pytest.mark.parametrize("file", ["adapter/head.safetensors", "merged/model.safetensors"])
@pytest.mark.parametrize("name", ["head.weight", "head.audio_bias", "head.marker_embedding"])
def test_a_missing_weight_is_an_error(trained, tmp_path, file, name):
    copy = shutil.copytree(trained, tmp_path / "copy")
    save_file({key: value for key, value in load_file(trained / file).items() if key != name}, copy / file)
    with pytest.raises(ValueError, match=f"lacks the weights {name}"):
        transformers.AutoModel.from_pretrained(copy / "merged" if "merged" in file else copy)


def test_a_pushed_model_holds_no_local_path(succeed, trained, tmp_path, tmp_path_factory):
    succeed("model", "push", trained / "merged", "you/model", "--dry-run", tmp_path / "up")
    for path in [*(tmp_path / "up").iterdir(), trained / "README.md", trained / "training.json"]:
        assert tmp_path_factory.getbasetemp().name.encode() not in path.read_bytes(), path.name


def test_a_checkpoint_with_its_audio_models_path_is_scored_and_pushed_without_it(
    succeed, trained, audio_dataset, tiny_speech_models, tmp_path
):
    """Release 0.1.0 stored that path."""
    old = shutil.copytree(trained / "merged", tmp_path / "old")
    settings = json.loads((old / "processor_config.json").read_text())
    (old / "processor_config.json").write_text(
        json.dumps({**settings, "audio_model": str(tiny_speech_models["hubert"])})
    )
    succeed("benchmark", audio_dataset, "--system", old, "--json")
    succeed("model", "push", old, "you/model", "--dry-run", tmp_path / "up")
    assert json.loads((tmp_path / "up" / "processor_config.json").read_text())["audio_model"] == settings["audio_model"]


def test_an_adapter_over_a_local_base_is_not_pushed(refuse, trained, tmp_path):
    assert "Publish a merged model" in refuse("model", "push", trained, "you/model", "--dry-run", tmp_path / "up")


def test_the_pipeline_computes_the_audio_features(trained, row, audio_episodes):
    result = transformers.pipeline("podcast-highlights", model=str(trained))(str(audio_episodes / "ep4.wav"))
    assert result["scores"] == pytest.approx(scores_of(trained, row)[0].tolist(), abs=1e-4)
    assert result["content_scores"][2:98] == result["scores"][2:98]


def test_the_command_computes_the_audio_features(succeed, trained, row, audio_episodes):
    result = json.loads(succeed("highlights", audio_episodes / "ep4.wav", "--model", trained, "--json"))
    assert result["scores"] == pytest.approx(scores_of(trained, row)[0].tolist(), abs=1e-4)


def test_a_model_of_audio_refuses_a_transcript_alone(refuse, trained, episodes_folder):
    assert "has no audio beside it" in refuse("highlights", episodes_folder / "ep1.en.srt", "--model", trained)


def test_the_authors_audio_features_are_trained_and_scored_on(succeed, tiny_llama, authors_dataset, tmp_path):
    audio = ["model.audio_feature=hubert", "model.audio_size=4"]
    succeed("train", *arguments(tiny_llama, authors_dataset, tmp_path, *audio))
    assert json.loads(succeed("benchmark", authors_dataset, "--system", tmp_path, "--json"))["episodes"] == 5


def test_a_config_without_lora_trains_every_weight(succeed, tiny_llama, dataset_folder, tmp_path):
    in_full = ["model.lora=null", "model.base_quantization=null", "training.max_steps=2"]
    succeed("train", *arguments(tiny_llama, dataset_folder, tmp_path, *in_full))
    before, after = (load_file(folder / "model.safetensors") for folder in (tiny_llama, tmp_path))
    assert [name for name in before.keys() & after if torch.equal(before[name], after[name])] == []
    assert scores_of(tmp_path, {"segment_texts": ["The garden"] * 100}).shape == (1, 100)


def test_quantized_weights_without_lora_are_refused(refuse, tiny_llama, dataset_folder, tmp_path):
    assert "Set model.lora" in refuse("train", *arguments(tiny_llama, dataset_folder, tmp_path, "model.lora=null"))


def test_a_run_of_one_step_is_validated_on_few_episodes(succeed, tiny_llama, tmp_path):
    succeed("train", *arguments(tiny_llama, ROOT / "rhapsody", tmp_path, "training.max_steps=1"))
    assert json.loads((tmp_path / "training.json").read_text())["validation_episodes"] == 4


def test_a_model_of_the_authors_summaries_asks_for_a_language_model(
    succeed, refuse, tiny_llama, authors_dataset, episodes_folder, tmp_path, request
):
    succeed("train", *arguments(tiny_llama, authors_dataset, tmp_path / "text"))
    command = ["highlights", episodes_folder / "ep1.en.srt", "--model", tmp_path / "text", "--json"]
    assert "--llm-model" in refuse(*command)
    endpoint = request.getfixturevalue("endpoint")
    succeed(*command)
    assert len(endpoint.requests) == 10


DIES_WHILE_SAVING_STEP_9 = """
import os, sys
from rhapsody_model.training.trainer import HighlightTrainer
from rhapsody_studio.cli import main

def save_model(trainer, *args, save=HighlightTrainer.save_model, **kwargs):
    save(trainer, *args, **kwargs)
    if trainer.state.global_step == 9:
        os._exit(137)

HighlightTrainer.save_model = save_model
main(["train", *sys.argv[1:]])
"""


def test_a_killed_run_resumes_to_the_same_weights(cli, succeed, refuse, tiny_llama, dataset_folder, tmp_path):
    settings = [
        "training.num_train_epochs=2",
        "training.load_best_model_at_end=false",
        "training.save_strategy=steps",
        "training.save_steps=3",
    ]
    whole, killed = (arguments(tiny_llama, dataset_folder, tmp_path / name, *settings) for name in ("whole", "killed"))
    result = subprocess.run([sys.executable, "-c", DIES_WHILE_SAVING_STEP_9, *killed], capture_output=True, text=True)
    assert result.returncode == 137, result.stderr
    assert "another config" in refuse("train", *killed, "--set", "training.seed=1")
    code, _, err = cli("train", *killed)
    assert code == 0, err
    assert f"Resuming from {tmp_path / 'killed' / 'checkpoints' / 'checkpoint-6'}." in err
    succeed("train", *whole)
    for file in ("adapter/adapter_model.safetensors", "adapter/head.safetensors"):
        torch.testing.assert_close(
            load_file(tmp_path / "killed" / file), load_file(tmp_path / "whole" / file), atol=1e-6, rtol=0
        )


# With no collection of its own, so that a reference cycle holds the process group on every run, and not by chance.
RECORDS_ITS_THREADS_AT_EXIT = """
import gc, os, pathlib, runpy
gc.disable()
try:
    runpy.run_path("train.py", run_name="__main__")
finally:
    names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
    pathlib.Path(__file__).with_name(f"threads-{os.environ['RANK']}.txt").write_text("".join(names))
"""


@pytest.fixture(scope="module")
def two_processes(tiny_llama, dataset_folder, tmp_path_factory):
    """A finished run of two processes, each taking one episode a step, without dropout."""
    if sys.platform == "win32":
        pytest.skip("torch's launcher needs libuv there")
    folder = tmp_path_factory.mktemp("processes")
    (folder / "launch.py").write_text(RECORDS_ITS_THREADS_AT_EXIT)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}".split()
    run = arguments(tiny_llama, dataset_folder, folder / "run", *FOUR_STEPS, "training.gradient_accumulation_steps=1")
    command = [sys.executable, *launch, folder / "launch.py", *run]
    result = subprocess.run(command, cwd=ROOT / "training", capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return folder


def test_two_processes_train_and_evaluate_as_one_does(succeed, two_processes, tiny_llama, dataset_folder, tmp_path):
    assert len(list(two_processes.glob("run/checkpoints/*/rng_state_*"))) == 2
    succeed("train", *arguments(tiny_llama, dataset_folder, tmp_path, *FOUR_STEPS))
    one, two = (json.loads((run / "training.json").read_text()) for run in (tmp_path, two_processes / "run"))
    assert two["validation"] == pytest.approx(one["validation"], abs=2e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="threads are listed in /proc")
@pytest.mark.parametrize("rank", [0, 1])
def test_no_gloo_thread_is_left_to_abort_a_process_as_it_exits(two_processes, rank):
    names = (two_processes / f"threads-{rank}.txt").read_text().split()
    assert names
    assert [name for name in names if "gloo" in name] == []


def test_a_new_episode_is_summarized_in_the_wording_that_the_model_was_trained_on(tiny_llama, endpoint, tmp_path):
    recipe = read_recipe(CONFIGS / "llama-cpu.yaml", {"model.base_model": str(tiny_llama)})
    wording = {"system": "Be brief.", "user": "Condense these:\n{segments}"}
    _, processor = new_model(recipe, {"segment_summaries": ["The"] * 100, "summary_prompt": wording})
    processor.save_pretrained(tmp_path)
    endpoint.script = summaries
    RowMaker(LlamaHighlightProcessor.from_pretrained(tmp_path), LlmSettings())(episode_of(chatter(40)))
    system, user = (message["content"] for message in endpoint.requests[0]["messages"])
    assert system == "Be brief."
    assert user.startswith("Condense these:\nSegment 0: ")
