"""Timelines for editors, each read back."""

from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import pysubs2
import pytest

from rhapsody_dataset import Episode
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.rendering.exports import editors
from rhapsody_studio.rendering.exports.timeline import Timeline, frame_number
from tests.helpers import ffmpeg, succeeded, tone, words_of, write_selection

otio = pytest.importorskip("opentimelineio")

CLIPS = [
    Clip(2, 6, 0, "First", (*words_of("One", 2), *words_of("two", 5)), cuts=(Span(3, 5),)),
    Clip(10, 11, 0, "Second", tuple(words_of("three.", 10))),
]


def video(path, rate="25", timecode="01:00:00:00"):
    sources = ["-f", "lavfi", "-i", f"color=s=64x36:r={rate}:d=0.3", "-f", "lavfi", "-i", "sine=d=0.3", "-ac", 2]
    ffmpeg(*sources, *(["-timecode", timecode] if timecode else []), path)
    return path


def files_of(media, clips=CLIPS, folder=None, title="Episode"):
    episode = Episode("ep", 300, (), title=title, media=media)
    return editors.timeline_files(Timeline.of(episode, clips), folder or media.parent)


def read_back(files, suffix, **options):
    adapter = {"otio": "otio_json", "xml": "fcp_xml", "edl": "cmx_3600"}[suffix]
    return otio.adapters.read_from_string(files[f"timeline.{suffix}"], adapter, **options)


def frames_of(track):
    return [(item.source_range.start_time.value, item.source_range.duration.value) for item in track]


def events_of(files):
    return [line.split()[2:] for line in files["timeline.edl"].splitlines() if line[:1].isdigit()]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return files_of(video(tmp_path_factory.mktemp("timelines") / "ep 1.mp4"))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return tone(tmp_path_factory.mktemp("timelines") / "ep.opus", 0.2, rate=48000)


@pytest.mark.parametrize(
    ("timecode", "rate", "frames"),
    [
        ("01:00:00:00", "25", 90_000),
        ("01:00:00:00", "24000/1001", 86_400),
        ("01:00:00:00", "30000/1001", 108_000),
        ("00:01:00;02", "30000/1001", 1_800),
        ("01:00:00;00", "30000/1001", 107_892),
        ("00:10:00;00", "60000/1001", 35_964),
    ],
)
def test_timecodes_count_frames_as_smpte_does(timecode, rate, frames):
    assert frame_number(timecode, Fraction(rate)) == frames


@pytest.mark.parametrize(("suffix", "options"), [("otio", {}), ("xml", {}), ("edl", {"rate": 25})])
def test_picture_and_sound_have_each_piece_counted_from_the_timecode(files, suffix, options):
    timeline = read_back(files, suffix, **options)
    assert timeline.name == "Episode"
    assert {track.kind for track in timeline.tracks} == {"Video", "Audio"}
    for track in timeline.tracks:
        assert frames_of(track) == [(90_050, 25), (90_125, 25), (90_250, 25)]


@pytest.mark.parametrize("suffix", ["otio", "xml"])
def test_a_marker_spans_each_clip(files, suffix):
    markers = read_back(files, suffix).tracks.markers
    assert [(each.name, each.marked_range.start_time.value, each.marked_range.duration.value) for each in markers] == [
        ("First", 0, 50),
        ("Second", 50, 25),
    ]


def test_an_edl_has_a_locator_where_each_clip_starts(files):
    timeline = read_back(files, "edl", rate=25)
    markers = [marker for item in timeline.tracks[0] for marker in item.markers]
    assert [(each.name, each.marked_range.start_time.value) for each in markers] == [("FIRST", 0), ("SECOND", 50)]


def test_an_edl_names_the_recording_as_it_is_on_the_disk(files):
    assert {item.name for item in read_back(files, "edl", rate=25).find_clips()} == {"ep 1.mp4"}


def test_captions_are_in_the_timelines_time_and_end_with_their_clip(files):
    captions = pysubs2.SSAFile.from_string(files["timeline.srt"])
    assert [(each.start, each.plaintext) for each in captions] == [(0, "One two"), (2000, "three.")]
    assert captions[0].end <= 2000


def test_the_xml_links_each_pieces_picture_to_both_channels(files):
    root = ElementTree.fromstring(files["timeline.xml"])
    items = {item.get("id"): item for item in root.iter("clipitem")}
    linked = [items[each.text] for each in root.findall(".//video/track/clipitem[2]/link/linkclipref")]
    assert [item.findtext("sourcetrack/trackindex") for item in linked] == [None, "1", "2"]
    assert {(item.findtext("start"), item.findtext("in"), item.findtext("duration")) for item in linked} == {
        ("25", "125", "7500")
    }


def test_the_xmls_sequence_has_the_recordings_size(files):
    described = ElementTree.fromstring(files["timeline.xml"]).find(".//sequence/media/video/format/*")
    assert [described.findtext(tag) for tag in ("width", "height", "rate/timebase")] == ["64", "36", "25"]


@pytest.mark.parametrize(
    ("timecode", "mode", "source_in", "first_frame"),
    [
        # 70 s are 2,097 frames. Dropping two labels at the first minute makes those 1:09;29.
        ("01:00:00;00", "DROP FRAME", "01:01:09;29", 107_892),
        ("01:00:00:00", "NON-DROP FRAME", "01:01:09:27", 108_000),
    ],
)
def test_at_29_97_the_recording_says_whether_frames_are_dropped(tmp_path, timecode, mode, source_in, first_frame):
    files = files_of(video(tmp_path / "ep.mov", "30000/1001", timecode), [Clip(70, 71, 0, "A", ())])
    assert f"\nFCM: {mode}\n" in files["timeline.edl"]
    assert events_of(files)[0][:3] == ["AA/V", "C", source_in]
    assert ElementTree.fromstring(files["timeline.xml"]).findtext(".//file/timecode/string") == timecode
    for timeline in (read_back(files, "xml"), read_back(files, "edl", rate=30000 / 1001)):
        assert frames_of(timeline.tracks[0]) == [(pytest.approx(first_frame + 2097), pytest.approx(31))]


@pytest.mark.parametrize("rate", ["24000/1001", "48000/1001", "50", "60000/1001"])
def test_a_timeline_has_the_recordings_rate(tmp_path, rate):
    files, expected = files_of(video(tmp_path / "ep.mov", rate)), Fraction(rate)
    xml, edl = read_back(files, "xml"), read_back(files, "edl", rate=round(expected))
    assert xml.duration().rate == pytest.approx(expected)
    assert frames_of(xml.tracks[0]) == frames_of(edl.tracks[0])
    assert frames_of(edl.tracks[0])[0][0] == 3600 * round(expected) + int(2 * expected)


def test_a_rate_that_has_no_timecode_is_counted_in_one_that_has(tmp_path):
    files = files_of(video(tmp_path / "ep.mp4", "15", None))
    assert events_of(files)[0][2:4] == ["00:00:02:00", "00:00:03:00"]
    assert frames_of(read_back(files, "xml").tracks[0])[0] == (60, 30)


@pytest.mark.parametrize(("suffix", "options"), [("otio", {}), ("xml", {}), ("edl", {"rate": 30})])
def test_an_episode_with_no_picture_has_sound_alone(sound, suffix, options):
    (track,) = read_back(files_of(sound), suffix, **options).tracks
    assert track.kind == "Audio"
    assert frames_of(track) == [(60, 30), (150, 30), (300, 30)]


def test_two_clips_that_are_alike_are_both_in_the_xml(sound):
    assert frames_of(read_back(files_of(sound, [CLIPS[1]] * 2), "xml").tracks[0]) == [(300, 30)] * 2


def test_titles_stay_text(sound):
    title = "</name> & é\x00\n002  AX  V  C  00:00:00:00\u2028FCM: DROP FRAME"
    line = "</name> & é 002 AX V C 00:00:00:00 FCM: DROP FRAME"
    files = files_of(sound, [replace(CLIPS[1], title=title)], title=title)
    xml, edl = read_back(files, "xml"), read_back(files, "edl", rate=30)
    assert [xml.name, *(item.name for item in xml.find_clips()), edl.name] == [line] * 3
    (item,) = edl.find_clips()
    assert f"COMMENT: {line}" in item.metadata["cmx_3600"]["comments"]


@pytest.mark.parametrize(("folder", "url"), [("home/me/show/out", "../ep%201.wav"), ("elsewhere", "ep%201.wav")])
def test_no_timeline_spells_out_the_home_folder(tmp_path, monkeypatch, folder, url):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home" / "me"))
    (tmp_path / "home/me/show").mkdir(parents=True)
    files = files_of(tone(tmp_path / "home/me/show/ep 1.wav", 1), folder=tmp_path / folder)
    assert read_back(files, "otio").tracks[0][0].media_reference.target_url == url
    assert read_back(files, "xml").tracks[0][0].media_reference.target_url == "file://localhost/ep%201.wav"
    assert [name for name, text in files.items() if "me/show" in text] == []


def test_more_cuts_than_an_edl_holds_give_a_warning_and_no_edl(sound, monkeypatch, caplog):
    monkeypatch.setattr(editors, "_MAX_EVENTS", 2)
    assert sorted(files_of(sound)) == ["timeline.otio", "timeline.srt", "timeline.xml"]
    assert "Use timeline.xml" in caplog.text


@pytest.mark.slow
def test_without_the_extra_the_other_timelines_are_written_and_outdated_ones_go(cli, tmp_path, monkeypatch):
    selection = write_selection(tmp_path / "s.json", tone(tmp_path / "a.wav", 3, rate=8000), [(1, 2, "A")])
    succeeded(cli("render", selection))
    assert len(list(tmp_path.glob("edited/timeline.*"))) == 4
    monkeypatch.setattr(editors, "find_spec", lambda name: None)
    succeeded(cli("render", selection))
    assert sorted(path.suffix for path in tmp_path.glob("edited/timeline.*")) == [".otio", ".srt"]
