"""What editors, meeting tools and transcription services export, each with the words and times that it means."""

import json
import zipfile

import pytest

from rhapsody_dataset import RhapsodyError, Word
from rhapsody_dataset.transcripts import NotATranscriptError, read_transcript
from tests.helpers import PLAIN, srt_of, stamp

TTML = '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:ttm="m" xmlns:ttp="p" {}>{}<body><div>{}</div></body></tt>'
WORD_XML = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>{}</w:body></w:document>'
TWO_TURNS = (
    Word("Hello", 5, 6, "Ada"),
    Word("there.", 6, 7, "Ada"),
    Word("Good", 50, 51, "Bo"),
    Word("luck.", 51, 52, "Bo"),
)
ASS_HEADER = "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "episode.dat").write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return read_transcript(tmp_path / "episode.dat").words

    return read


@pytest.fixture
def read_docx(tmp_path):
    def read_docx(body):
        with zipfile.ZipFile(tmp_path / "episode.dat", "w") as archive:
            archive.writestr("word/document.xml", WORD_XML.format(body))
        return read_transcript(tmp_path / "episode.dat").words

    return read_docx


def said(words):
    return " ".join(word.text for word in words)


def starts(words):
    return [word.start for word in words]


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def srt_at(*blocks):
    return "".join(f"{at}\n{stamp(a)} --> {stamp(b)}\n{text}\n\n" for at, (a, b, text) in enumerate(blocks, 1))


def elevenlabs_words(words):
    entries = []
    for word in words:
        entries.append({"text": word.text, "start": word.start, "end": word.end, "type": "word"})
        entries.append({"text": " ", "start": word.end, "end": word.end, "type": "spacing"})
        entries.append({"text": "(door slams)", "start": word.end, "end": word.end, "type": "audio_event"})
        entries[-3]["speaker_id"] = word.speaker
    return entries


EXPORTS = {
    "sbv": "0:00:05.000,0:00:07.000\nAda: Hello\nthere.\n\n0:00:50.000,0:00:52.000\nBo: Good luck.\n",
    "premiere": "00:00:05:00 - 00:00:07:00\nAda\nHello there.\n\n00:00:50:00 - 00:00:52:00\nBo\nGood luck.\n",
    "numbered timecodes": "1\n00;00;05;00 00;00;07;00\nAda: Hello\nthere.\n2\n00;00;50;00 00;00;52;00\nBo: Good luck.",
    "name above a range": "Ada\n[0:05 - 0:07]\nHello there.\n\nBo\n[0:50 - 0:52]\nGood luck.\n",
    "name beside a range": "Ada (0:05 - 0:07)\nHello there.\n\nBo (0:50 - 0:52)\nGood luck.\n",
    "two bracketed times": "[0:05] - [0:07] Ada: Hello there.\n[0:50] - [0:52] Bo: Good luck.\n",
    "meet": "WEBVTT\n\n00:05.000 --> 00:07.000\n(Ada)\nHello there.\n-\n\n00:50.000 --> 00:52.000\n(Bo)\nGood luck.\n",
    "meet's srt": srt_at((5, 7, "(Ada)\nHello there."), (7, 11, "()\n-"), (50, 52, "(Bo) Good luck.")),
    "teams": "0:0:5.0 --> 0:0:6.0\nAda\nHello\n0:0:6.0 --> 0:0:7.0\nAda\nthere.\n0:0:50.0 --> 0:0:52.0\nBo\nGood luck.",
    "substation": f"{ASS_HEADER}Dialogue: 0,0:00:05.00,0:00:07.00,Default,Ada,0,0,0,,{{\\i1}}Hello\\Nthere.\n"
    "Comment: 0,0:00:08.00,0:00:09.00,Default,,0,0,0,,check this\n"
    "Dialogue: 0,0:00:50.00,0:00:52.00,Default,Bo,0,0,0,,Good luck.\n",
    "premiere's csv": '"Speaker Name","Start Time","End Time","Text"\n\n'
    '"Ada","00:00:05:00","00:00:07:00","Hello\nthere."\n\n"Bo","00:00:50:00","00:00:52:00","Good luck."\n',
    "european csv": "My show\n\nText;Start (s);Duration;Speaker\nHello there.;5,0;2;Ada\nGood luck.;50;2;Bo\n",
    "csv with styling": "in,out,text,name\n5E+00,7,<i>Hello</i>&nbsp;there.,Ada\n50,52,\x1b[32mGood luck.,Bo",
    "csv in german": "Sprecher,Beginn,Ende,Inhalt\nAda,00:00:05,00:00:07,Hello there.\nBo,00:00:50,00:00:52,Good luck.",
    "whisper's tsv": "start\tend\ttext\n5000\t7000\tAda: Hello there.\n50000\t52000\tBo: Good luck.\n",
    "ttml in frames and ticks": TTML.format(
        'ttp:frameRate="25" ttp:tickRate="10"',
        '<head><ttm:agent xml:id="a"><ttm:name>Ada</ttm:name></ttm:agent></head>',
        '<p begin="00:00:04:25" dur="50f" ttm:agent="a"><span>Hel</span>lo<br/>there.</p>'
        '<p begin="500t" end="52000ms" ttm:agent="Bo">Good luck.</p>',
    ),
    "ttml with times from the paragraph's start": TTML.format(
        "",
        "",
        '<p begin="5s" end="7s" ttm:agent="Ada"><span begin="0s" end="1s">Hello</span><span begin="1s">there.</span>'
        '</p><p begin="50s" end="52s" ttm:agent="Bo">Good <span begin="1s" end="2s">luck.</span></p>',
    ),
    "apple's ttml": TTML.format(
        "",
        "",
        '<p begin="5" end="7" ttm:agent="Ada"><span begin="5" end="6">Hello</span><span begin="6" end="7">there.</span>'
        '</p><p begin="0:50" end="0:52" ttm:agent="Bo"><span begin="0:50" end="0:52">Good luck.</span></p>',
    ),
    "elevenlabs": {"language_code": "eng", "words": elevenlabs_words(TWO_TURNS)},
    "elevenlabs by channel": {
        "transcripts": [{"words": elevenlabs_words(TWO_TURNS[2:])}, {"words": elevenlabs_words(TWO_TURNS[:2])}]
    },
    "elevenlabs' editor": {
        "segments": [
            {
                "speaker": {"id": "s", "name": speaker},
                "words": [{"text": text, "start_time": start, "end_time": end}, {"text": " "}],
            }
            for text, start, end, speaker, _ in TWO_TURNS
        ]
    },
    "premiere's json": {
        "segments": [
            {"speaker": speaker, "words": [{"text": text, "start": start, "duration": 1}]}
            for text, start, _, speaker, _ in TWO_TURNS
        ]
    },
    "rev": {
        "monologues": [
            {"speaker_name": speaker, "elements": [{"value": text, "ts": start, "end_ts": end}, {"value": " "}]}
            for text, start, end, speaker, _ in TWO_TURNS
        ]
    },
    "speechmatics": {
        "results": [
            {"start_time": start, "end_time": end, "alternatives": [{"content": text, "speaker": speaker}]}
            for text, start, end, speaker, _ in TWO_TURNS
        ]
    },
    "openai's words and segments": {
        "words": [{"word": text.strip("."), "start": start, "end": end} for text, start, end, *_ in TWO_TURNS],
        "segments": [
            {"start": 0, "end": 9, "text": " Hello there.", "speaker": "Ada"},
            {"start": 49, "end": 55, "text": " Good luck.", "speaker": "Bo"},
        ],
    },
}


@pytest.mark.parametrize("export", EXPORTS)
def test_each_export_gives_its_words_times_and_speakers(read, export):
    assert read(EXPORTS[export]) == TWO_TURNS


def test_a_table_of_speakers_without_text_is_no_transcript(read):
    with pytest.raises(NotATranscriptError):
        read('"Speaker","Start","End"\n"Ada","00:00:05","00:00:07"\n"Bo","00:00:50","00:00:52"')


def test_frames_are_counted_at_the_rate_that_the_file_shows(read):
    words = read("00:00:01:30 - 00:00:02:59\nHello.\n\n00:00:03:00 - 00:00:04:00\nYes.")
    assert starts(words) == [1.5, 3]


def test_a_time_of_day_after_a_stamp_is_speech(read):
    assert said(read("0:05 10:30 is when we met.\n0:09 Yes.")) == "10:30 is when we met. Yes."


def test_a_heading_keeps_its_time(read):
    words = read("# Show\n### 00:00:05\nAda: Hello.\n## [00:00:09] On bees\nBo: Yes.")
    assert [(word.text, word.start) for word in words] == [("Hello.", 5), ("Yes.", 9)]


def test_a_sound_in_parentheses_is_no_speaker(read):
    assert read(srt_at((0, 1, "(Music playing)\nHello."), (1, 2, "(Laughs)\nYes.")))[1] == Word("Yes.", 1, 2)


@pytest.mark.parametrize(
    "light",
    [
        "<u>{}</u>".format,
        '<font color="#00ff00">{}</font>'.format,
        "<c.lit>{}</c>".format,
        r"{{\c&H00FF00&}}{}{{\r}}".format,
    ],
)
@pytest.mark.parametrize("stays_lit", [False, True])
def test_highlighted_words_are_read_once_at_their_own_times(read, light, stays_lit):
    words = "No, no, not that.".split()
    blocks = []
    for start in (10, 20):  # the caption is said twice
        for at in range(4):
            shown = [light(word) if n == at or (stays_lit and n < at) else word for n, word in enumerate(words)]
            blocks.append((start + at, start + at + 0.5, " ".join(shown)))
    assert read(srt_at(*blocks)) == tuple(
        Word(word, start + at, start + at + 0.5) for start in (10, 20) for at, word in enumerate(words)
    )


def test_whisperx_labels_pauses_and_unlit_numbers_add_no_words(read):
    blocks = [(1, 2, "<u>In</u> 1984 we left."), (2, 3, "In 1984 we left."), (3, 4, "In 1984 <u>we</u> left.")]
    blocks.append((4, 5, "In 1984 we <u>left.</u>"))
    words = read(srt_at(*((start, end, f"[SPEAKER_00]: {text}") for start, end, text in blocks)))
    assert words == tuple(Word(text, at, at + 1, "SPEAKER_00") for at, text in enumerate("In 1984 we left.".split(), 1))


def test_openai_words_that_split_a_number_are_joined_as_in_the_text(read):
    words = [{"word": word, "start": at, "end": at + 1} for at, word in enumerate("So 2 65 well known um jobs".split())]
    assert read({"text": "So, 2.65 well-known jobs!", "words": words}) == (
        Word("So,", 0, 1),
        Word("2.65", 1, 3),
        Word("well-known", 3, 5),
        Word("jobs!", 6, 7),
    )


@pytest.mark.parametrize(
    "footer",
    [
        "\n\nTranscribed by https://otter.ai\n",
        " Transcribed by https://otter.ai",
        "\nTranscription ended after 00:00:52\n\n*This editable transcript was computer generated and may err.*",
        "\nAda stopped transcription",
        "\n[End of recording]",
    ],
)
def test_a_services_footer_is_not_speech(read, footer):
    assert said(read(f"Ada  0:05\nHello there.\n\nBo  0:50\nGood luck.{footer}")) == "Hello there. Good luck."


def test_a_last_turn_about_transcripts_is_speech(read):
    assert said(read("Ada  0:05\nWho did it?\n\nBo  0:07\nTranscribed by me.")).endswith("Transcribed by me.")


def test_words_drawn_out_over_music_are_shortened_towards_their_sentence(read):
    times = [("Hi,", 0, 13), ("all.", 13, 25), ("Good", 26, 40), ("day.", 40, 41)]
    words = read({"segments": [{"words": [{"word": text, "start": a, "end": b} for text, a, b in times]}]})
    assert [(word.start, word.end) for word in words] == [(12.6, 13), (13, 13.4), (39.6, 40), (40, 41)]


def test_a_first_caption_that_starts_in_the_music_starts_near_its_end(read):
    assert read(srt_at((0, 14, "Hi, all."), (14, 16, "Good day.")))[0].start == pytest.approx(13.3, abs=0.3)


@pytest.mark.parametrize(
    "text",
    [
        "0:000 secondsone\nChapter 2: Bees\n0:011 secondsix\n0:022 seconds1990s\n0:1010 secondsseconds",
        "0:00one\n0:011 Sekundesix\n0:022 Sekunden1990s\n0:1010 Sekundenseconds",
        "0:00one\n0:01six\n0:021990s\n0:10seconds",
    ],
)
def test_youtubes_glued_times_are_parted_from_the_words(read, text):
    assert [(word.text, word.start) for word in read(text)] == [("one", 0), ("six", 1), ("1990s", 2), ("seconds", 10)]


def test_youtubes_glued_times_may_have_minutes_and_hours(read):
    words = read("59:5959 minutes, 59 secondsone\n1:00:001 hourtwo\n1:01:021 hour, 1 minute, 2 seconds3 more")
    assert [(word.text, word.start) for word in words[:3]] == [("one", 3599), ("two", 3600), ("3", 3662)]


def test_a_word_file_is_read_with_its_tracked_changes_accepted(read_docx):
    first = (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Ada</w:t><w:tab/><w:t>0:0</w:t></w:r>"
        "<w:r><w:t>5</w:t><w:br/><w:t>Hello </w:t></w:r><w:del><w:r><w:delText>their.</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>there.</w:t></w:r></w:ins></w:p>"
    )
    words = read_docx(paragraph("My show") + first + paragraph("Bo 0:50") + paragraph("Good luck."))
    assert words[:2] == TWO_TURNS[:2]
    assert said(words) == "Hello there. Good luck."


def test_a_table_in_a_word_file_is_read_by_its_headings(read_docx):
    rows = [("Time", "Speaker", "Text"), ("0:05 - 0:07", "Ada", "Hello there."), ("0:50 - 0:52", "Bo", "Good luck.")]
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    assert read_docx("<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>") == TWO_TURNS


def test_one_time_out_of_order_is_named(read, caplog):
    read("".join(f"[0:{second:02}] {PLAIN[0]}\n" for second in (10, 14, 1, 22, 26)))
    assert "has times out of order (0:01)" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(f"[0:{s:02}] {PLAIN[0]}\n" for s in [*range(0, 60, 4), 0, 4, 8, 12]), "out of order, from 0:00"),
        ("[0:01] Hi.\n" + "".join(f"Ada @ 0:{s:02} > Yes.\n" for s in (4, 8, 12)), "layout that is not known"),
        ("1:011 minuutti 1 sekuntiyksi\n1:022 minuutti 2 sekuntiakaksi", "language that is not known"),
        (srt_of(PLAIN).replace("00:00:04,000 --> ", "00:00:04,000 - "), "broken cue time on line 6"),
        ("start,end,text\n1,2,Hello\nsoon,4,there", "'soon' on line 3"),
        ("start,end,text\n1,5,2,5,Hello\n", "more cells than headings on line 2"),
        (TTML.format("", "", '<p begin="soon">Hello</p>'), "'soon' where a time belongs"),
        (TTML.format("", "", '<p begin="1s">Hello')[:-5], "cut-off XML"),
    ],
)
def test_times_that_cannot_be_read_are_never_dropped_in_silence(read, text, cause):
    with pytest.raises(RhapsodyError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("%PDF-1.7", "is a PDF"), ('<?xml version="1.0"?><xmeml/>', "<xmeml>, and only TTML"), ("a,b\n1,2", "no times")],
)
def test_another_kind_of_file_is_refused_as_what_it_is(read, text, cause):
    with pytest.raises(NotATranscriptError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "name",
    "apple.ttml elevenlabs.json meet.vtt openai_words.json otter.txt otter_docx.docx premiere_csv.csv riverside.txt "
    "whisperx_highlight.srt youtube_paste_glued.txt".split(),
)
def test_each_export_of_one_speech_gives_the_same_words(shared_data, name):
    expected = read_transcript(shared_data / "awkward" / "control.srt").words
    words = read_transcript(shared_data / "awkward" / name).words
    assert said(words) == said(expected)
    assert starts(words) == pytest.approx(starts(expected), abs=2)
