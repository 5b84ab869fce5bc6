"""The one way to load a model from the Hub or a folder: at a pinned revision, and with the network off."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rhapsody_dataset.utils.errors import SetupError, cause_of

PINNED_REVISIONS: dict[str, str] = {
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-small.en": "e8727524f962ee844a7319d92be39ac1bd25655a",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
"""The commit at which each default model is loaded, so that a change on the Hub changes no result."""

_COMMIT = re.compile(r"[0-9a-f]{40}")
_REQUEST_ID = re.compile(r" ?\((?:Request ID|Amzn Trace ID|Amz CF ID): [^)]*\)")


def load_from_hub(load: Callable[..., Any], name: str, role: str, **options: Any) -> Any:
    """Call a loader such as `AutoModel.from_pretrained` or `snapshot_download`.

    A commit that has been downloaded is loaded with no request.

    Args:
        load: Takes the name, `revision` and `local_files_only`.
        name: A Hub name or a folder.
        role: What messages call the model, such as "cross-encoder".
        **options: Further arguments of `load`.

    Raises:
        SetupError: With the cause, if the model cannot be had.
    """
    import httpx2
    from safetensors import SafetensorError

    options["revision"] = options.get("revision") or PINNED_REVISIONS.get(name)
    try:
        if _is_downloaded(name, options["revision"]):
            with suppress(OSError):  # this loader wants a file that the last one did not
                return load(name, local_files_only=True, **options)
        return load(name, local_files_only=is_offline(name), **options)
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError, httpx2.HTTPError) as error:
        raise SetupError(f"The {role} {name} could not be loaded: {_explain(error, name)}") from None


def is_offline(name: str) -> bool:
    """The value for `local_files_only`. Unless told, transformers retries for minutes before it uses its cache."""
    return _connection_failure(name) is not None


@cache
def _connection_failure(name: str) -> str | None:
    import httpx2
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    if Path(name).is_dir():
        return None
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except httpx2.TransportError as error:
        return cause_of(error)
    except (httpx2.HTTPError, OSError, ValueError):  # loading will report it
        return None
    return None


def _is_downloaded(name: str, revision: str | None) -> bool:
    """Whether the cache has that commit's weights and its preprocessing.

    Trying to load would not tell: without its files, transformers builds a tokenizer that knows no words.
    """
    from huggingface_hub import try_to_load_from_cache

    if not revision or not _COMMIT.fullmatch(revision) or Path(name).is_dir():
        return False

    def has(file: str) -> bool:
        return isinstance(try_to_load_from_cache(name, file, revision=revision), str)

    if not has("model.safetensors"):
        return False
    if has("preprocessor_config.json"):
        return True
    return has("tokenizer_config.json") and has("tokenizer.json")


def _explain(error: BaseException, name: str) -> str:
    """Give the Hub's own answer, which its clients bury under advice to check the connection."""
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    chain = list(_causes(error))
    answers = [cause for cause in chain if isinstance(cause, HfHubHTTPError)]
    if answers:
        return cause_of(OSError(_REQUEST_ID.sub("", str(answers[0]))))
    if any(isinstance(cause, LocalEntryNotFoundError) for cause in chain) and is_offline(name):
        return f"it has not been downloaded, and the Hub cannot be reached ({_connection_failure(name)})."
    return cause_of(error)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
