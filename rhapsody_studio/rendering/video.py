"""A clip as video: its plan, drawn by ffmpeg and encoded."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rhapsody_dataset.ffmpeg import input_arguments, run_ffmpeg
from rhapsody_dataset.media import Picture, probe
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.rendering.captions import write_script
from rhapsody_studio.rendering.fonts import Fonts
from rhapsody_studio.rendering.framing.crops import Pane
from rhapsody_studio.rendering.framing.frames import Frames
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.plan import Audiogram, Shot, VideoPlan, plan_video
from rhapsody_studio.rendering.sound import write_sound
from rhapsody_studio.show.style import Style

_ENCODING = ("-c:v", "libx264", "-pix_fmt", "yuv420p", "-movflags", "+faststart")
# People who sit and talk need little search for motion. This takes half of the preset's time, and looks the same.
_LITTLE_SEARCH = "me=dia:subme=0:partitions=i8x8:weightp=0:weightb=0:b-adapt=0:bframes=5"
_PICTURE_EFFORT = ("-crf", "22", "-preset", "veryfast", "-x264-params", _LITTLE_SEARCH)
# An audiogram is mostly still, so any would be wasted on it.
_AUDIOGRAM_EFFORT = ("-crf", "21", "-preset", "ultrafast", "-x264-params", "cabac=1:partitions=i4x4,i8x8:8x8dct=1")
# ITU-R BT.2408 puts HDR's white at 203 nits. Most HDR is graded up to 1,000.
_WHITE_NITS, _PEAK_NITS = 203, 1000
# A bar of the wave is two columns wide, with one between it and the next.
_COLUMN_PIXELS = 6
# Players take HD video to be BT.709, and ffmpeg would turn colours into BT.601.
_TO_BT709 = "scale=out_color_matrix=bt709:out_range=tv"
_SPEECH_LIKE_SOUND = "anoisesrc=color=pink:amplitude=0.7:seed=1,tremolo=f=90:d=0.9"


class _Graph:
    """ffmpeg's inputs and filters. Users' text and paths never go into a filter, whose syntax has no safe quoting."""

    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.filters: list[str] = []
        self._count = 0

    def add_input(self, path: Path, stream: int | str, *options: str) -> str:
        """Return the label by which a filter reads that stream."""
        self.inputs += [*options, *input_arguments(path)]
        self._count += 1
        return f"[{self._count - 1}:{stream}]"

    def add(self, chain: str) -> str:
        """Return the label of what a chain of filters makes."""
        label = f"[step{len(self.filters)}]"
        self.filters.append(chain + label)
        return label

    def split(self, label: str, count: int) -> list[str]:
        """Return that many labels for the same frames."""
        labels = [f"[copy{len(self.filters)}_{number}]" for number in range(count)]
        self.filters.append(f"{label}split={count}{''.join(labels)}")
        return labels

    def run(self, out: str, options: Sequence[str], destination: Path, scratch: Path) -> None:
        """Write what `out` labels. The filters go in a file, since Windows allows only a short command line."""
        (scratch / "filters.txt").write_text(";\n".join(self.filters), encoding="utf-8")
        run_ffmpeg(
            *[*self.inputs, "-/filter_complex", "filters.txt", "-map", out, *options, f"file:{destination.absolute()}"],
            task=f"{destination.name} could not be written",
            cwd=scratch,
        )


def write_video(
    clip: Clip,
    media: Path,
    shape: str,
    style: Style,
    samples: np.ndarray,
    destination: Path,
    *,
    own_picture: bool = True,
) -> None:
    """Encode a clip as an MP4 file.

    Args:
        clip: Its times in the recording, its cuts, its title and its words.
        media: The recording.
        shape: A key of `LAYOUTS`, such as "9:16".
        style: How the show's videos look.
        samples: The clip's sound with its cuts made, as `write_sound` takes it.
        destination: The file to write.
        own_picture: Whether to show the recording's picture, if it has one, or else always an audiogram.
    """
    plan = plan_video(clip, media, shape, style, own_picture=own_picture)
    with tempfile.TemporaryDirectory() as name:
        scratch, graph = Path(name), _Graph()
        write_sound(clip.title, samples, scratch / "sound.m4a")
        sound = graph.add_input(scratch / "sound.m4a", "a")
        if plan.source:
            scene = _add_shots(graph, plan, plan.source, plan.source_frames, plan.shots, scratch)
        else:
            scene = _add_audiogram(graph, plan, sound, _add_cover(graph, style, media))
        timed = graph.add(f"{scene}trim=end_frame={plan.shots[-1].frames.stop},{_numbered(plan, 0)}")
        options = ["-map", "0:a", "-c:a", "copy", "-map_chapters", "-1", "-r", str(plan.rate), *_ENCODING]
        effort = _PICTURE_EFFORT if plan.source else _AUDIOGRAM_EFFORT
        graph.run(_add_marks(graph, plan, timed, style, scratch), [*options, *effort], destination, scratch)


def write_still(
    clip: Clip, media: Path | None, shape: str, style: Style, destination: Path, seconds: float = 1.0
) -> None:
    """Write the frame that a clip's video has `seconds` in, as a .png or a .jpg. An audiogram's wave is made up."""
    plan = plan_video(clip, media, shape, style)
    number = min(max(0, round(seconds * plan.rate)), plan.shots[-1].frames.stop - 1)
    with tempfile.TemporaryDirectory() as name:
        scratch, graph = Path(name), _Graph()
        if plan.source:
            shown = [frame for frames in plan.source_frames for frame in frames][number]
            shot = next(shot for shot in plan.shots if number in shot.frames)._replace(frames=range(1))
            scene = _add_shots(graph, plan, plan.source, [range(shown, shown + 1)], [shot], scratch)
        else:
            scene = _add_audiogram(graph, plan, graph.add(_SPEECH_LIKE_SOUND), _add_cover(graph, style, media))
            scene = graph.add(f"{scene}trim=start=0.2")  # the wave takes a few frames to fill
        marked = _add_marks(graph, plan, graph.add(f"{scene}{_numbered(plan, number)}"), style, scratch)
        # JPEG has a matrix of its own.
        graph.run(
            graph.add(f"{marked}format=rgb24"), ["-frames:v", "1", "-update", "1", "-q:v", "3"], destination, scratch
        )


def _numbered(plan: VideoPlan, first: int) -> str:
    """Return the filters that time frames by their count, from the video's frame `first`."""
    return f"settb={1 / plan.rate},setpts=N+{first}"


def _add_marks(graph: _Graph, plan: VideoPlan, scene: str, style: Style, scratch: Path) -> str:
    """Draw the logo and the texts."""
    if style.logo and plan.logo:
        size = f"{plan.logo.width}:{plan.logo.height}"
        logo = graph.add(f"{graph.add_input(style.logo, 'v')}scale={size}:flags=lanczos")
        scene = graph.add(f"{scene}{logo}overlay={plan.logo.x}:{plan.logo.y}")
    return graph.add(f"{scene}{write_script(plan, Fonts(style.font), scratch)},setsar=1")


def _add_shots(
    graph: _Graph, plan: VideoPlan, source: Frames, kept: Sequence[range], shots: Sequence[Shot], scratch: Path
) -> str:
    """Play the `kept` frames of the source, each as its shot frames it."""
    first, picture = kept[0].start, source.picture
    footage, filters = source.source(range(first, kept[-1].stop), scratch)
    steps = [
        filters,
        f"trim=end_frame={kept[-1].stop - first}",
        f"select='{_is_among(kept, first)}'",
        f"scale={picture.width}:{picture.height}",  # which does nothing unless the picture changes its size
    ]
    played = graph.add(graph.add_input(footage.path, footage.stream, *footage.options) + ",".join(steps))
    parts = []
    for shot, frames in zip(shots, graph.split(played, len(shots)), strict=True):
        own = graph.add(
            f"{frames}trim=start_frame={shot.frames.start}:end_frame={shot.frames.stop},{_numbered(plan, 0)}"
        )
        copies = graph.split(own, len(shot.panes))
        panes = [_add_pane(graph, copy, pane, source) for copy, pane in zip(copies, shot.panes, strict=True)]
        stack = "hstack" if shot.panes[-1].area.x else "vstack"
        parts.append(graph.add("".join(panes) + stack) if len(panes) > 1 else panes[0])
    return graph.add(f"{''.join(parts)}concat=n={len(parts)}")


def _is_among(kept: Sequence[range], first: int) -> str:
    """Return ffmpeg's test of a frame's number. It is a binary search, since an expression's depth is limited."""
    if len(kept) == 1:
        return f"between(n,{kept[0].start - first},{kept[0].stop - 1 - first})"
    half = len(kept) // 2
    return f"if(lt(n,{kept[half].start - first}),{_is_among(kept[:half], first)},{_is_among(kept[half:], first)})"


def _add_pane(graph: _Graph, frames: str, pane: Pane, source: Frames) -> str:
    """Crop and scale frames to a pane, over a blurred copy of themselves where they do not fill it."""
    stored = Rect(0, 0, source.picture.width, source.picture.height)
    crop, (_, target, area) = pane.source.mapped(source.bounds, stored).on_even_pixels().intersection(stored), pane
    steps = [f"scale={target.width}:{target.height}", _to_standard_range(source.picture)]
    if crop.width < target.width:  # tone mapping is slow, so it is done where there are fewer pixels
        steps.reverse()
    cropped = f"{frames}crop={crop.width:.0f}:{crop.height:.0f}:{crop.x:.0f}:{crop.y:.0f}"
    scaled = graph.add(",".join([cropped, *steps, "format=yuv420p,setsar=1"]))
    if target == area:
        return scaled
    behind, front = graph.split(scaled, 2)
    # Blurring a small copy looks the same, and takes a fraction of the time.
    small = f"{area.width // 20 * 2}:{area.height // 20 * 2}"
    fill = f"scale={small}:force_original_aspect_ratio=increase:flags=fast_bilinear,crop={small}"
    back = graph.add(
        f"{behind}{fill},boxblur=4,lutyuv=y=val*0.7,scale={area.width}:{area.height}:flags=bilinear,setsar=1"
    )
    return graph.add(f"{back}{front}overlay={target.x - area.x}:{target.y - area.y}")


def _to_standard_range(picture: Picture) -> str:
    """Return the filters that tone-map HDR to BT.709."""
    if not picture.hdr_transfer:
        return "null"
    steps = [
        f"zscale=tin={picture.hdr_transfer}:pin=bt2020:min=bt2020nc:t=linear:p=bt2020:m=gbr:npl={_WHITE_NITS}",
        "format=gbrpf32le",
        "zscale=p=bt709",
        # Linear up to half of white, so that faces keep their brightness and only highlights are compressed.
        f"tonemap=mobius:param=0.5:peak={_PEAK_NITS / _WHITE_NITS:.2f}:desat=0",
        "zscale=t=bt709:m=bt709:r=tv",
        "format=yuv420p",
        "sidedata=mode=delete",  # or the encoder would pass on the HDR display's description
    ]
    return ",".join(steps)


def _add_cover(graph: _Graph, style: Style, media: Path | None) -> str | None:
    """Return the label of the show's cover, or else of the recording's own, if there is either."""
    if style.cover:
        return graph.add_input(style.cover, "v")
    index = probe(media).cover_index if media else None
    return graph.add_input(media, index) if media and index is not None else None


def _add_audiogram(graph: _Graph, plan: VideoPlan, sound: str, cover: str | None) -> str:
    """Draw the sound's wave, under the cover or in its place."""
    assert plan.audiogram
    size = f"{plan.layout.width}x{plan.layout.height}"
    back = graph.add(f"color={plan.background}:s={size}:r={plan.rate},format=rgb24,trim=end_frame=1")
    if cover and (box := plan.audiogram.cover):
        fit = graph.add(f"{cover}scale={box.width}:{box.height}:force_original_aspect_ratio=decrease,setpts=0")
        back = graph.add(f"{back}{fit}overlay={box.centre_x}-w/2:{box.centre_y}-h/2:format=rgb")
    # All but the wave is drawn once, and copying rows is several times as fast as an overlay.
    wave = plan.audiogram.wave
    rows = (f"iw:{wave.y}:0:0", f"iw:ih-{wave.bottom}:0:{wave.bottom}")
    copies = graph.split(graph.add(f"{back}{_TO_BT709},format=yuv420p,trim=end_frame=1"), 2)
    above, below = (graph.add(f"{copy}crop={crop}") for copy, crop in zip(copies, rows, strict=True))
    band = _add_wave(graph, plan, plan.audiogram, sound)
    return graph.add(f"{above}{band}{below}vstack=3,setparams=color_primaries=bt709:color_trc=bt709")


def _add_wave(graph: _Graph, plan: VideoPlan, audiogram: Audiogram, sound: str) -> str:
    """Draw the sound as bars in a band across the video: narrow at first, and then blown up without smoothing."""
    left, columns = audiogram.wave.x // _COLUMN_PIXELS, audiogram.wave.width // _COLUMN_PIXELS
    width, height = plan.layout.width, audiogram.wave.height
    steps = [
        "aformat=channel_layouts=mono,apad",
        f"showwaves=s={columns // 3}x{height}:mode=cline:r={plan.rate}:scale=sqrt:draw=full:colors={audiogram.color}",
        f"scale={columns}:ih:flags=neighbor",
        f"drawgrid=w=3:h={2 * height}:y=-10:t=1:c=black@0:replace=1",
        f"fps={plan.rate}:start_time=0",
    ]
    bars = graph.add(sound + ",".join(steps))
    ground = graph.add(f"color={plan.background}:s={width // _COLUMN_PIXELS}x{height}:r={plan.rate},format=rgb24")
    narrow = f"{ground}{bars}overlay={left}:0:format=rgb,{_TO_BT709},format=yuv444p"
    return graph.add(f"{narrow},scale={width}:{height}:flags=neighbor,format=yuv420p,setsar=1")
