"""Measure automatic framing on spliced episodes, and time the rendering of a framed clip and of an audiogram.

The finished videos are judged by YuNet, which shares nothing with the cascades that frame them. Its makers' package
has wheels for Python 3.11: uv pip install yuface. For the timings, run it on a quiet Unix machine.
"""

import os
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from common import parser_with_data
from spliced import REPORTING, TUNING, TURN_S, Scene, Spliced, splice

from rhapsody_dataset import audio
from rhapsody_dataset.ffmpeg import run_ffmpeg
from rhapsody_dataset.media import probe
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.rendering.framing.frames import Frames
from rhapsody_studio.rendering.framing.survey import survey
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.plan import VideoPlan, plan_video
from rhapsody_studio.rendering.sound import RATE
from rhapsody_studio.rendering.video import write_video
from rhapsody_studio.show.style import Style

TITLE = "Why starting early beats starting big"
# Colours that the footage lacks, so that text can be told by its pixels.
MARKED = Style(text_color="#00ff00", highlight_color="#00ffff")
SAMPLES_A_SECOND = 3
CONDITIONS = {
    "as it is": "null",
    "dark": "lutyuv=y=16+(val-16)*0.4:u=128+(val-128)*0.5:v=128+(val-128)*0.5",
    "a quarter of the size": "scale=iw/8*2:-2,pad=1280:720:400:200:gray",
    "tilted 15° clockwise": "rotate=PI/12",
    "tilted 15° anticlockwise": "rotate=-PI/12",
}


class Judged(NamedTuple):
    """A face that the judge sees."""

    box: Rect
    eyes_y: float


def judge(picture: np.ndarray, count: int) -> list[Judged]:
    """Return the surest `count` faces of a BGR picture."""
    import yuface

    scale = 640 / max(picture.shape)
    scores, boxes, marks = yuface.detect(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    boxes, marks = (np.asarray(each).astype(np.int16) / scale for each in (boxes, marks))
    return [Judged(Rect(*boxes[at]), marks[at, [1, 3]].mean()) for at in np.argsort(scores)[::-1][:count]]


def sampled(video: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Yield frames at even times, in BGR."""
    with av.open(video) as container:
        count = 0
        for frame in container.decode(video=0):
            if frame.time >= (count + 0.5) / SAMPLES_A_SECOND:
                count += 1
                yield frame.time, frame.to_ndarray(format="bgr24")


def verdicts(picture: np.ndarray, scene: Scene) -> dict[str, bool]:
    """Judge a frame of a finished video. A face that the judge does not find counts against it."""
    height, width = picture.shape[:2]
    is_text = (picture[..., 1] > 235) & (picture[..., 2] < 30)
    found = {"text is shown": bool(is_text.any())}
    if height > width:
        found["text is clear of the apps' buttons"] = not (
            is_text[: height // 8].any() or is_text[-height // 5 :].any()
        )
    if scene.faces not in (1, 2):
        return found
    faces = judge(picture, scene.faces)
    halves = [Rect(0, y, width, height / 2) for y in (0, height / 2)]
    if height == width:
        halves = [Rect(x, 0, width / 2, height) for x in (0, width / 2)]
    panes = [pane.grown(-4) for pane in (halves if scene.faces == 2 else [Rect(0, 0, width, height)])]
    found["each face is whole and an eighth high"] = len(faces) == scene.faces and all(
        box.height >= height / 8
        and any(pane.holds(box.x, box.y) and pane.holds(box.right, box.bottom) for pane in panes)
        for box, _ in faces
    )
    found["no text is on a face"] = not any(
        is_text[max(0, int(box.y)) : int(box.bottom), max(0, int(box.x)) : int(box.right)].any() for box, _ in faces
    )
    if scene.faces == 1:
        found["one person's eyes are in the upper third"] = bool(faces) and faces[0].eyes_y <= height / 3
    return found


def planned(plan: VideoPlan, episode: Spliced, scene: Scene, seconds: float, is_mirrored: bool) -> dict[str, bool]:
    """Compare the crop at a time with how the episode was made."""
    shot = next(shot for shot in plan.shots if round(seconds * plan.rate) in shot.frames)
    start = episode.starts[episode.scenes.index(scene)]
    if scene.faces > 2:
        _, _, x, y, width, height = scene.tiles[int((seconds - start) // TURN_S)]
        tile = Rect(1920 - x - width if is_mirrored else x, y, width, height)
        return {"the speaker is followed": all(tile.holds(p.source.centre_x, p.source.centre_y) for p in shot.panes)}
    first, last = (float(frame / plan.rate) for frame in (shot.frames.start, shot.frames.stop))
    found = {"the crop holds from cut to cut": max(abs(first - start), abs(last - start - scene.seconds)) < 0.1}
    if not scene.faces:
        found["slides and shots with no face are fitted"] = shot.arrangement == "fitted"
    return found


def render(clip: Clip, media: Path, shape: str, style: Style, out: Path) -> None:
    """Do all that a clip's video needs, from decoding its sound on."""
    ((_, samples),) = audio.excerpts(audio.stereo_stream(media, RATE), [(0, round(clip.end * RATE))])
    write_video(clip, media, shape, style, samples, out)


def episode_file(data: Path, folder: Path, episodes: dict[str, Spliced], name: str) -> Path:
    """Splice an episode, unless that is done."""
    media = folder / f"{'tuning' if episodes is TUNING else 'reporting'}-{name}.mp4"
    if not media.exists():
        splice(episodes[name], data, media)
    return media


def framing(data: Path, folder: Path, episodes: dict[str, Spliced]) -> None:
    """Print the share of sampled frames in which each rule holds, and the scenes in which it does not."""
    for shape in ("9:16", "1:1"):
        totals: Counter[str] = Counter()
        failures: dict[str, Counter[str]] = {}
        for name, episode in episodes.items():
            media, clip = (
                episode_file(data, folder, episodes, name),
                Clip(0, episode.starts[-1], 0, TITLE, episode.words()),
            )
            out = media.with_suffix(f".{shape.replace(':', 'x')}.mp4")
            render(clip, media, shape, MARKED, out)
            plan = plan_video(clip, media, shape, MARKED)
            for seconds, picture in sampled(out):
                scene = episode.scenes[int(np.searchsorted(episode.starts, seconds, "right")) - 1]
                found = verdicts(picture, scene) | planned(plan, episode, scene, seconds, "hflip" in episode.filters)
                for rule, holds in found.items():
                    totals[rule] += 1
                    failures.setdefault(rule, Counter()).update([] if holds else [f"{name}: {scene.name}"])
        for rule, total in totals.items():
            good = total - failures[rule].total()
            print(f"{shape}  {rule}: {good} of {total} ({good / total:.1%})  {dict(failures[rule]) or ''}")


def detector(data: Path, folder: Path, _: dict[str, Spliced]) -> None:
    """Print how many of the judge's faces the cascades follow, person by person, and how much else they follow."""
    for condition, filters in CONDITIONS.items():
        found: dict[str, list[bool]] = {}
        extra = 0
        for name, count in {"debate": 2, "split_screen": 2, "off_centre": 1, "one_head": 1}.items():
            media = folder / "condition.mp4"
            source = ["-i", str(data / "video" / f"{name}.mp4"), "-t", "5", "-vf", filters, "-preset", "superfast"]
            run_ffmpeg(*source, str(media), task="The footage could not be changed")
            picture = probe(media).picture
            assert picture
            frames = Frames.of(media, picture)
            sightings = survey(frames, np.arange(frames.number_at(5))).sightings
            for seconds, frame in sampled(media):
                ours = [face for each in sightings for face in each.faces[each.frames == frames.number_at(seconds)]]
                theirs = sorted(judge(frame, count))
                if len(theirs) == count:
                    extra += sum(not any(box.holds(x, y) for box, _ in theirs) for x, y, _ in ours)
                    for seat, (box, _) in enumerate(theirs):
                        found.setdefault(f"{name} {seat + 1}", []).append(any(box.holds(x, y) for x, y, _ in ours))
        people = ", ".join(f"{person}: {sum(hits)}/{len(hits)}" for person, hits in found.items())
        print(f"{condition}: {people}; not faces: {extra}")


def speed(data: Path, folder: Path, episodes: dict[str, Spliced]) -> None:
    """Print how long a framed clip, whose picture has not been looked at, and an audiogram take."""
    cuts, speech = episodes["cuts"], Spliced([Scene("speaker", 82, 1, [])])
    cases = {
        "framed 1080x1920 clip": (episode_file(data, folder, episodes, "cuts"), cuts),
        "audiogram": (data / "audio" / "nasa_interview.mp3", speech),
    }
    for name, (media, episode) in cases.items():
        length = episode.starts[-1]
        with tempfile.TemporaryDirectory() as os.environ["RHAPSODY_CACHE"]:
            wall, cpu = time.perf_counter(), cpu_seconds()
            render(Clip(0, length, 0, TITLE, episode.words()), media, "9:16", Style(), folder / "timed.mp4")
            wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
        print(f"{name} of {length} s: {wall:.1f} s, {wall / length:.2f} of its length ({cpu:.1f} s of CPU)")


def cpu_seconds() -> float:
    """Of this process and its children."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main() -> None:
    """Run the parts that are asked for."""
    parts = {part.__name__: part for part in (framing, detector, speed)}
    parser = parser_with_data(__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--tuning", action="store_true", help="use the episodes that the constants were chosen on")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the episodes and their videos")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else parts:
            os.environ["RHAPSODY_CACHE"] = scratch
            parts[name](arguments.data, arguments.keep or Path(scratch), TUNING if arguments.tuning else REPORTING)


if __name__ == "__main__":
    main()
