"""A trailer by itself: the file that the user named, and its captions beside it."""

from pathlib import Path

from rhapsody_dataset import RhapsodyError, audio
from rhapsody_dataset.sources import EpisodeFiles
from rhapsody_dataset.transcripts.writing import to_srt, to_vtt
from rhapsody_dataset.utils.outputs import check_replaceable, replacing
from rhapsody_studio.rendering import TRAILER_SUFFIXES
from rhapsody_studio.rendering.mixing import Trailer, mixed
from rhapsody_studio.rendering.sound import RATE, write_sound
from rhapsody_studio.rendering.video import write_video
from rhapsody_studio.show.style import Style


def check_suffix(out: Path) -> None:
    """Refuse a name that says no format of trailer."""
    if out.suffix.lower() not in TRAILER_SUFFIXES:
        raise RhapsodyError(f"--out should be a file that ends in {', '.join(TRAILER_SUFFIXES)}, not {out}.")


def check_destination(out: Path, files: EpisodeFiles, *, overwrite: bool) -> None:
    """Refuse to write a trailer over the user's files, or where it would be read as part of its episode."""
    check_suffix(out)
    is_beside = files.media is not None and out.parent.resolve() == files.media.parent.resolve()
    if is_beside and out.stem.casefold() == files.stem.casefold():
        raise RhapsodyError(f"{out} would be taken for one of the episode's own files. Choose another name.")
    for path in filter(Path.exists, _paths(out)):
        if any(map(path.samefile, files.paths)):
            raise RhapsodyError(f"{path} is one of the episode's own files. Choose another --out.")
    check_replaceable(_paths(out), overwrite=overwrite)


def write_trailer(trailer: Trailer, media: Path, out: Path, style: Style, shape: str, *, overwrite: bool) -> None:
    """Write the trailer, as a video of `shape` if `out` is an .mp4, with SRT and VTT captions beside it."""
    sounds = dict(audio.excerpts(audio.stereo_stream(media, RATE), trailer.spans))
    if len(sounds) < len(trailer.spans):
        raise RhapsodyError(f"{media} ends before its transcript does.")
    samples = mixed(trailer, [sounds[at] for at in sorted(sounds)])
    with replacing(_paths(out), overwrite=overwrite) as (draft, srt, vtt):
        if out.suffix.lower() == ".mp4":
            write_video(trailer.clip, media, shape, style, samples, draft, own_picture=False)
        else:
            write_sound(trailer.clip.title, samples, draft)
        srt.write_bytes(to_srt(trailer.clip.words).encode())
        vtt.write_bytes(to_vtt(trailer.clip.words).encode())


def _paths(out: Path) -> list[Path]:
    return [out, out.with_suffix(".srt"), out.with_suffix(".vtt")]
