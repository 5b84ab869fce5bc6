"""Train the writer's adapter: python training/fit_writer.py training/configs/writer.yaml DATA DATASET REPLAY

REPLAY is DATA/replay.tar.xz unpacked, and DATASET is built from it. It learns creators' chapter titles first, and then
the model-labelled lines. An interrupted run resumes. To ship a run, copy the files of its folder `labelled`, without
`checkpoints`, over those in rhapsody_studio/summaries/writing/adapter.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, load_peft_weights, set_peft_model_state_dict
from pydantic import BaseModel
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments, set_seed

from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.documents import parse_yaml
from rhapsody_dataset.utils.hub import load_from_hub
from rhapsody_model.training.runs import RECORD, RunFolder
from rhapsody_studio.summaries.writing.prompts import Prompts

from corpora import training_documents
from writer_examples import Example, chaptered_episodes, creators_examples, labelled_examples

_IGNORED = -100
_PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


class Recipe(BaseModel, extra="forbid"):
    """The config file."""

    base_model: str
    output_dir: Path
    layers: int
    """How many layers get an adapter, from the last. No gradient has to pass through the others."""
    rank: int
    creators_titles_per_show: int
    training: dict[str, Any]
    """`TrainingArguments`, for each of the two stages. A batch is one example."""


class Collator:
    """Lays an example's answers after one copy of its material, so that each sees the material and no other answer."""

    def __init__(self, prompts: Prompts) -> None:
        self._prompts = prompts

    def __call__(self, batch: Sequence[Example]) -> dict[str, Any]:
        """Return the model's inputs. Only the tokens after the material get logits, and `labels` are theirs."""
        (example,) = batch
        ids = self._prompts.material(example.material)
        shared = len(ids)
        positions, branches, labels = list(range(shared)), [0] * shared, []
        for branch, (task, text) in enumerate(example.answers.items(), 1):
            request, answer = self._prompts.request(task), self._prompts.answer(text)
            ids += request + answer
            positions += range(shared, shared + len(request) + len(answer))
            branches += [branch] * (len(request) + len(answer))
            labels += [_IGNORED] * len(request) + answer
        branch_of = torch.tensor(branches)
        is_seen = ((branch_of == 0) | (branch_of == branch_of[:, None])).tril()
        return {
            "input_ids": torch.tensor([ids]),
            "position_ids": torch.tensor([positions]),
            "attention_mask": torch.zeros(1, 1, *is_seen.shape, dtype=torch.bfloat16).masked_fill(~is_seen, -torch.inf),
            "labels": torch.tensor([labels]),
            "logits_to_keep": len(labels),
            "use_cache": False,
        }


def train(recipe: Recipe, examples: Sequence[Example], run: RunFolder, start: Path | None) -> None:
    """Train one stage, from the adapter in `start` or from none, and save it in half precision."""
    arguments = TrainingArguments(
        str(run.checkpoints), save_total_limit=2, report_to="none", remove_unused_columns=False, **recipe.training
    )
    set_seed(arguments.seed)
    base = load_from_hub(
        AutoModelForCausalLM.from_pretrained,
        recipe.base_model,
        "writer",
        dtype=torch.bfloat16,
        attn_implementation="eager",
    )
    tokenizer = load_from_hub(AutoTokenizer.from_pretrained, recipe.base_model, "writer")
    layers = list(range(base.config.num_hidden_layers))[-recipe.layers :]
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=2 * recipe.rank,
        target_modules=_PROJECTIONS,
        layers_to_transform=layers,
        task_type="CAUSAL_LM",
    )
    model = get_peft_model(base, config)
    if start:
        set_peft_model_state_dict(model, load_peft_weights(str(start)))
    trainer = Trainer(model, arguments, Collator(Prompts(tokenizer.backend_tokenizer)), examples)
    trainer.train(resume_from_checkpoint=run.last_checkpoint())
    with run.saving(
        {"format": 1, "config": recipe.model_dump(exclude={"output_dir"}), "examples": len(examples)}
    ) as draft:
        model.peft_config["default"].save_pretrained(draft)
        weights = get_peft_model_state_dict(model, save_embedding_layers=False)
        save_file({name: weight.half() for name, weight in weights.items()}, draft / "adapter_model.safetensors")


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("config", "data", "dataset", "replay"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--output-dir", type=Path, help="default: the config's")
    parser.add_argument("--overwrite", action="store_true", help="start again in a folder that holds another run")
    arguments = parser.parse_args()
    recipe = Recipe(**parse_yaml(arguments.config.read_text(encoding="utf-8")))
    folder, episodes = (
        arguments.output_dir or recipe.output_dir,
        list(chaptered_episodes(arguments.data, arguments.replay)),
    )
    stages = {
        "creators": lambda: creators_examples(episodes, recipe.creators_titles_per_show),
        "labelled": lambda: labelled_examples(training_documents(arguments.data, arguments.dataset), episodes),
    }
    start = None
    for stage, make_examples in stages.items():
        if arguments.overwrite or stage == "labelled" or not (folder / stage / RECORD).exists():
            with RunFolder(folder / stage, overwrite=arguments.overwrite) as run:
                examples = list(make_examples())
                run.claim({**recipe.model_dump(exclude={"output_dir"}), "examples": cache.key(examples)})
                train(recipe, examples, run, start)
        start = folder / stage


if __name__ == "__main__":
    main()
