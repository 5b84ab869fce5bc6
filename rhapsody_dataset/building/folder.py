"""Writing a dataset as a folder of Parquet files with a card, which `load_dataset` opens without this package."""

import json
import tempfile
from pathlib import Path

from rhapsody_dataset import cache
from rhapsody_dataset.builder import RhapsodyBuilder
from rhapsody_dataset.building.card import Facts, dataset_card, read_facts
from rhapsody_dataset.errors import RhapsodyError
from rhapsody_dataset.files import write_text
from rhapsody_dataset.splits import SPLITS

# The hashes of the files that builds wrote here. Only those files are ever replaced unasked.
_MANIFEST = ".rhapsody.json"


def write_dataset(builder: RhapsodyBuilder, out: Path, *, overwrite: bool = False) -> list[Facts]:
    """Build into `out`, replacing an earlier build but nothing that the user made or edited. Return its facts."""
    if out.exists() and not out.is_dir():
        raise RhapsodyError(f"{out} is a file. Give a folder as --out.")
    ours = cache.load(out / _MANIFEST) or []
    earlier = [path for path in (out / "README.md", *out.glob("data/*")) if path.is_file()]
    for path in earlier:
        if not overwrite and cache.content_hash(path) not in ours:
            raise RhapsodyError(f"{path} is not as a build left it. Choose another --out, or pass --overwrite.")
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".rhapsody-", dir=out if out.is_dir() else out.parent) as scratch:
        draft = Path(scratch, "dataset").absolute()
        _prepare(builder, Path(scratch, "prepared").absolute(), draft)
        facts = list(read_facts(draft))
        digest = cache.key([cache.content_hash(path) for path in sorted(draft.rglob("*.parquet"))])
        write_text(draft / "README.md", dataset_card(facts, builder.config, builder.skipped, digest))
        _swap_in(draft, out, earlier, ours)
    return facts


def _prepare(builder: RhapsodyBuilder, prepared: Path, draft: Path) -> None:
    builder.download_and_prepare(str(prepared), file_format="parquet", max_shard_size="500MB")
    (draft / "data").mkdir(parents=True)
    for split in SPLITS:
        shards = sorted(prepared.glob(f"{builder.dataset_name}-{split}*.parquet"))
        for number, shard in enumerate(shards):
            shard.rename(draft / "data" / f"{split}-{number:05}-of-{len(shards):05}.parquet")


def _swap_in(draft: Path, out: Path, earlier: list[Path], ours: list[str]) -> None:
    written = {path.relative_to(draft): cache.content_hash(path) for path in draft.rglob("*") if path.is_file()}
    # Both builds' files are listed during the swap, so that a rerun after a kill may replace either.
    write_text(out / _MANIFEST, json.dumps([*ours, *written.values()]))
    for name in written:
        (out / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(out / name)
    for path in earlier:
        if path.relative_to(out) not in written and path.name.startswith(tuple(f"{split}-" for split in SPLITS)):
            path.unlink()
    write_text(out / _MANIFEST, json.dumps(sorted(written.values())))
