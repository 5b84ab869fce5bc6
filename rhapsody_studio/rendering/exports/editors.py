"""A timeline's files: OpenTimelineIO's and the captions, and with the `timelines` extra, Final Cut 7 XML and an EDL.

OpenTimelineIO's adapters write the last two. What an editor needs and they leave out is added here.
"""

import logging
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from rhapsody_dataset.transcripts.writing import to_srt
from rhapsody_studio.rendering.exports.timeline import Timeline

logger = logging.getLogger(__name__)

TIMELINE = "timeline."
"""What the name of each of these files starts with."""

_ADAPTERS = ("opentimelineio", "otio_fcp_adapter", "otio_cmx3600_adapter")
_AUDIO_ONLY_SIZE = (1920, 1080)
# The limits of CMX 3600.
_MAX_EVENTS, _MAX_TITLE = 999, 70


def has_adapters() -> bool:
    """Whether the `timelines` extra is installed."""
    return all(map(find_spec, _ADAPTERS))


def timeline_files(timeline: Timeline, folder: Path) -> dict[str, str]:
    """Return the text of each file that is to go in `folder`, by its name."""
    otio_json = timeline.to_otio(folder)
    files = {"otio": otio_json, "srt": _captions(timeline)}
    if timeline.media and timeline.entries and has_adapters():
        files["xml"] = _final_cut_xml(timeline, otio_json)
        if (events := sum(len(entry.sources) for entry in timeline.entries)) <= _MAX_EVENTS:
            files["edl"] = _edl(timeline, otio_json)
        else:
            logger.warning("An EDL holds %d cuts, and these clips have %d. Use timeline.xml.", _MAX_EVENTS, events)
    return {TIMELINE + suffix: text for suffix, text in files.items()}


def _captions(timeline: Timeline) -> str:
    """Each clip is written by itself, so that no caption runs from one into the next."""
    cues = (cue for words in timeline.captions for cue in to_srt(words).split("\n\n") if cue.strip())
    return "".join(f"{number}\n{cue.partition(chr(10))[2]}\n\n" for number, cue in enumerate(cues, 1))


def _final_cut_xml(timeline: Timeline, otio_json: str) -> str:
    """The adapter writes out whatever elements an object has in its metadata, under "fcp_xml"."""
    import opentimelineio as otio

    assert timeline.media
    picture, rate = timeline.media.picture, timeline.frames.rate
    width, height = (picture.width, picture.height) if picture else _AUDIO_ONLY_SIZE
    frame_rate = {"timebase": round(rate), "ntsc": "TRUE" if rate.denominator > 1 else "FALSE"}
    video = {"samplecharacteristics": {"rate": frame_rate, "width": width, "height": height}}
    timecode = {"displayformat": "DF" if timeline.frames.is_drop_frame else "NDF"}
    channel_counts = [len(track.channels) for track in timeline.media.audio_tracks]
    streams = {**({"video": video} if picture else {}), "audio": [{"channelcount": count} for count in channel_counts]}

    sequence = otio.adapters.read_from_string(otio_json)
    sequence.metadata["fcp_xml"] = {
        "@explodedTracks": "true",
        "timecode": timecode,
        "media": {"video": {"format": video}},
    }
    for marker in sequence.tracks.markers:
        marker.metadata["fcp_xml"] = {"comment": marker.comment}
    sequence.tracks.extend(_channel_tracks(sequence.tracks.pop(), channel_counts))
    for number, item in enumerate(sequence.find_clips(), 1):
        # Without an id of its own, an item that is like an earlier one is written as a mere reference to it.
        item.metadata["fcp_xml"] = {**item.metadata.get("fcp_xml", {}), "@id": f"clipitem-{number}"}
        reference = item.media_reference
        reference.metadata["fcp_xml"] = {"timecode": timecode, "media": streams}
        # The format has only absolute URLs. This one gives no place away, and an editor relinks it by its name.
        reference.target_url = "file://localhost/" + reference.target_url.rpartition("/")[2]
    root = ElementTree.fromstring(otio.adapters.write_to_string(sequence, "fcp_xml"))
    _complete_items(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n{ElementTree.tostring(root, "unicode")}\n'


def _channel_tracks(sound: Any, channel_counts: list[int]) -> list[Any]:
    """Return a copy of the audio track for each channel: in this format a track plays one. Premiere pairs stereo."""
    tracks = []
    for count in channel_counts:
        for channel in range(count):
            track = sound.deepcopy()
            tracks.append(track)
            source: dict[str, object] = {"sourcetrack": {"mediatype": "audio", "trackindex": len(tracks)}}
            if count == 2:
                source["@premiereChannelType"] = "stereo"
                track.metadata["fcp_xml"] = {
                    "@premiereTrackType": "Stereo",
                    "@currentExplodedTrackIndex": str(channel),
                    "@totalExplodedTrackCount": "2",
                    "outputchannelindex": channel + 1,
                }
            for item in track:
                item.metadata["fcp_xml"] = source
    return tracks


def _complete_items(root: ElementTree.Element) -> None:
    """Link each piece's picture and sound, so that they move together, and let them be extended over the recording.

    The adapter drops links, writes an item's rate twice, and gives its length in the timeline as its duration.
    """
    duration = root.findtext(".//file/duration")
    tracks = [
        (kind, number, track.findall("clipitem"))
        for kind in ("video", "audio")
        for number, track in enumerate(root.findall(f".//sequence/media/{kind}/track"), 1)
    ]
    for _, _, items in tracks:
        for at, item in enumerate(items):
            for extra in [*item.findall("rate")[1:], *item.findall("duration")]:
                item.remove(extra)
            ElementTree.SubElement(item, "duration").text = duration
            for kind, number, linked in tracks if len(tracks) > 1 else ():
                link = ElementTree.SubElement(item, "link")
                fields = {
                    "linkclipref": linked[at].get("id"),
                    "mediatype": kind,
                    "trackindex": number,
                    "clipindex": at + 1,
                }
                for tag, value in fields.items():
                    ElementTree.SubElement(link, tag).text = str(value)


def _edl(timeline: Timeline, otio_json: str) -> str:
    """The adapter writes one track, as video, and says nothing of drop-frame."""
    import opentimelineio as otio
    from opentimelineio.opentime import RationalTime, TimeRange

    assert timeline.media
    frames = timeline.frames
    # It takes 29.97 to be drop-frame. At 30, the same frames get the labels that drop none.
    rate = float(frames.rate if frames.is_drop_frame else round(frames.rate))

    def time_range(numbers: range) -> Any:
        return TimeRange(RationalTime(numbers.start, rate), RationalTime(len(numbers), rate))

    edit = otio.adapters.read_from_string(otio_json)
    title, edit.name = edit.name, ""
    del edit.tracks[1:]
    edit.tracks[0].kind = otio.schema.TrackKind.Video
    items = iter(edit.tracks[0])
    for marker, entry in zip(edit.tracks.markers, timeline.entries, strict=True):
        for number, source in enumerate(entry.sources):
            item = next(items)
            item.source_range = time_range(source)
            item.media_reference.target_url = item.media_reference.name  # which editors relink by
            if number == 0:
                item.markers.append(otio.schema.Marker(marker.name, time_range(entry.place), marker.color))
                # A locator's name is written in capitals.
                item.metadata["cmx_3600"] = {"comments": [f"COMMENT: {marker.name}"]}
    events = otio.adapters.write_to_string(edit, "cmx_3600", rate=rate, style="premiere", reelname_len=None)
    is_mono = sum(len(track.channels) for track in timeline.media.audio_tracks) == 1
    with_picture, alone = ("B", "A") if is_mono else ("AA/V", "AA")
    events = re.sub(r"(?m)^(\d+ +AX +)V +", rf"\g<1>{with_picture if timeline.media.picture else alone:6}", events)
    return f"TITLE: {title[:_MAX_TITLE]}\nFCM: {'' if frames.is_drop_frame else 'NON-'}DROP FRAME\n\n{events}"
