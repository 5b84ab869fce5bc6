"""The card that training writes beside a model."""

from typing import Any

import yaml

_ABOUT = {
    "compact": "A compact model over the frozen all-MiniLM-L6-v2 encoder and cheap cues. It reads timed English words."
}


def model_card(record: dict[str, Any]) -> str:
    config, measures = record["config"], record["validation"]
    metadata = {
        "library_name": "transformers",
        "language": ["en"],
        "tags": ["podcasts", "highlight-detection", "podcast-highlights"],
        **config["card"],
    }
    results = "No split was held out, so this run measured nothing."
    if measures:
        rows = "".join(f"| {name} | {value:.3f} |\n" for name, value in measures.items())
        results = f"On the validation split, which also guided training:\n\n| Measure | Value |\n| --- | ---: |\n{rows}"
    return f"""\
---
{yaml.safe_dump(metadata, sort_keys=False)}---

# Podcast highlight model

Scores each of an episode's 100 segments by how much listeners will replay it. {_ABOUT[config["kind"]]}

```python
model = transformers.AutoModel.from_pretrained(path, trust_remote_code=True)
processor = transformers.AutoProcessor.from_pretrained(path, trust_remote_code=True)
scores = model(**processor(row)).scores  # row: one row of a Rhapsody dataset
```

## Training

{len(record["episodes"])} episodes of `{config["dataset"]}` ({config["train_split"]}).
`training.json` has the config and their ids.

## Results

{results.rstrip()}

## Limits

It has learned the habits of these episodes' audience, and will be less accurate on other shows. Scores compare
within an episode, not across episodes. The terms of the training data apply to it.
"""
