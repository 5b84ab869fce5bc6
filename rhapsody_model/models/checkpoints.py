"""What holds for every checkpoint: a format version, safetensors, and no weight made up at loading."""

from typing import Any

FORMAT = 1


def check_format(version: int) -> None:
    if version > FORMAT:
        raise ValueError(f"This checkpoint has format {version}, from a newer Rhapsody. Upgrade to open it.")


class WholeCheckpointMixin:
    """transformers fills missing weights at random and goes on. A random head would give scores that look real."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        wants_info = kwargs.pop("output_loading_info", False)
        kwargs.update(output_loading_info=True, use_safetensors=True)
        model, info = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)  # type: ignore[misc]
        if missing := sorted(info["missing_keys"]):
            raise ValueError(f"{pretrained_model_name_or_path} lacks the weights {', '.join(missing[:4])}.")
        return (model, info) if wants_info else model
