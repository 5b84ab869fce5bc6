"""Loading a Hub model with the network off."""

from functools import cache
from pathlib import Path


@cache
def is_out_of_reach(name: str) -> bool:
    """The value for `local_files_only`. Unless told, transformers retries for minutes before it uses its cache."""
    import httpx2
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    if Path(name).is_dir():
        return False
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except (httpx2.HTTPError, OSError, ValueError) as error:  # loading reports any other cause
        return isinstance(error, httpx2.TransportError)
    return False
