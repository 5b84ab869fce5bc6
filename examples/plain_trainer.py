"""python examples/plain_trainer.py DATASET OUT [BASE]: train with transformers' own Trainer.

With BASE, such as HuggingFaceTB/SmolLM2-135M-Instruct, it trains a new head and PEFT's LoRA on that model. Without,
it trains a compact model, whose dataset must have transcripts.
"""

import sys

import peft
from datasets import load_dataset
from transformers import Trainer, TrainingArguments

import rhapsody_model as rhapsody

dataset, out, base = load_dataset(sys.argv[1]), sys.argv[2], sys.argv[3:]
if base:
    # With these, a new episode is summarized as the dataset was.
    summaries = {key: dataset["train"][0].get(key) for key in ("summary_model", "summary_prompt")}
    processor = rhapsody.LlamaHighlightProcessor.from_pretrained(*base, **summaries)
    model = rhapsody.LlamaForSegmentHighlight.from_pretrained(*base, dtype="float32", graph_loss_weight=1.0)
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS", target_modules="all-linear"))
else:
    processor = rhapsody.CompactHighlightProcessor()
    model = rhapsody.CompactForSegmentHighlight(rhapsody.CompactHighlightConfig())

rows = {"remove_unused_columns": False, "label_names": ["labels", "graphs"]}  # the collator reads whole rows
arguments = TrainingArguments(out, learning_rate=1e-3, per_device_train_batch_size=2, eval_strategy="epoch", **rows)
parts = {"data_collator": rhapsody.HighlightCollator(processor), "compute_metrics": rhapsody.compute_metrics}
Trainer(model, arguments, train_dataset=dataset["train"], eval_dataset=dataset["validation"], **parts).train()
(model.merge_and_unload() if base else model).save_pretrained(out)
processor.save_pretrained(out)
