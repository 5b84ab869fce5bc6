"""What the commands skip and offer with the shipped passage model. Nothing here depends on which passage wins."""

import json
import re
import shutil
from itertools import pairwise

import pysubs2
import pytest

import rhapsody_studio
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.clips.picker import WEAK_SCORE
from rhapsody_studio.text.annotation import annotate
from tests.helpers import EXAMPLE, SCRIPT, episode_of, read_json, refused, srt_of, succeeded
from tests.studio.shows import overlapping, spans_in

pytestmark = [pytest.mark.slow, pytest.mark.network]

SPOKEN = re.sub(r"(?m)^\w+: ", "", SCRIPT.read_text(encoding="utf-8")).split()
RAW = [word.lower().strip(".,?") for word in SPOKEN]
NOT_THE_SHOW = re.compile(r"crumb ?well|brought to you|promo code|sponsor|for listening|subscribe|next time", re.I)
DULL = "several sizes"


def write_captions(path, words):
    path.write_text(srt_of(" ".join(words[at : at + 10]) for at in range(0, len(words), 10)), encoding="utf-8")
    return path


@pytest.fixture
def script(tmp_path):
    """The example's script as captions."""
    return write_captions(tmp_path / "script.srt", SPOKEN)


@pytest.fixture(scope="module")
def example(example_results):
    return read_json(example_results / "selection.json")


def kinds_of(selection, passage):
    """Return the kinds of the skipped parts in which a passage's words lie, with None for the show itself."""
    words, wanted = selection["words"], passage.split()
    texts = [normalize_word(word["text"]) for word in words]
    first = next(at for at in range(len(texts)) if texts[at : at + len(wanted)] == wanted)
    middles = [(word["start"] + word["end"]) / 2 for word in words[first : first + len(wanted)]]
    parts = selection["skipped"]
    return {next((part["kind"] for part in parts if part["start"] <= at <= part["end"]), None) for at in middles}


@pytest.mark.parametrize("passage", ["brought to you by", "promo code", "sponsoring the show"])
def test_the_examples_read_is_an_advert(example, passage):
    assert kinds_of(example, passage) == {"advert"}


def test_the_examples_greeting_is_the_intro(example):
    assert kinds_of(example, "welcome to") == {"intro"}


@pytest.mark.parametrize("passage", ["thanks for listening", "see you next time"])
def test_the_examples_goodbye_is_skipped(example, passage):
    assert kinds_of(example, passage) == {"outro"}


@pytest.mark.parametrize("passage", ["toast what you need", "the biggest mistake", "ignore the clock"])
def test_the_talk_beside_the_examples_read_and_goodbye_is_kept(example, passage):
    assert kinds_of(example, passage) == {None}


def test_no_clip_or_runner_up_holds_the_read_or_the_goodbye(example):
    said = " ".join(word["text"] for clip in example["clips"] + example["runners_up"] for word in clip["words"])
    assert said
    assert NOT_THE_SHOW.findall(said) == []


def test_the_trailer_holds_neither_the_read_nor_the_goodbye(example_results):
    said = " ".join(word.text for word in read_transcript(example_results / "trailer.vtt").words)
    assert said
    assert NOT_THE_SHOW.findall(said) == []


def test_the_summary_holds_neither_the_read_nor_the_goodbye(example):
    assert example["summary"]
    assert NOT_THE_SHOW.findall(example["summary"]) == []


def test_the_index_page_holds_neither_the_read_nor_the_goodbye(cli, script, tmp_path):
    succeeded(cli("highlights", tmp_path, "--top", 12, "--out", tmp_path / "out"))
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert "bread" in page
    assert NOT_THE_SHOW.findall(page) == []


def test_without_top_only_strong_clips_are_offered_and_a_message_says_so(cli):
    code, out, err = cli("highlights", EXAMPLE, "--json")
    assert code == 0, err
    clips = json.loads(out)["highlights"]
    assert [clip["text"] for clip in clips if DULL in clip["text"]] == []
    assert all(clip["score"] >= WEAK_SCORE for clip in clips[1:])
    assert "since the rest are weak. --top" in err


def test_top_offers_weak_clips_too_without_a_message(cli):
    code, out, err = cli("highlights", EXAMPLE, "--json", "--top", 12)
    assert code == 0, err
    assert any(DULL in clip["text"] for clip in json.loads(out)["highlights"])
    assert "weak" not in err


def test_runners_up_are_what_a_greater_top_would_offer(script):
    one, six = (rhapsody_studio.highlights(script, top=top) for top in (1, 6))
    assert one.runners_up
    assert [clip.words for clip in (*one.clips, *one.runners_up)] == [clip.words for clip in six.clips]


@pytest.mark.parametrize(("topic", "word"), [("sourdough starters", "starter"), ("bread in the fridge", "fridge")])
def test_a_topic_gives_the_passage_about_it(cli, script, topic, word):
    (clip,) = json.loads(succeeded(cli("highlights", script, "--json", "--topic", topic, "--top", 1)))["highlights"]
    assert word in clip["text"]


def test_a_topic_that_the_episode_lacks_is_refused(cli, script):
    assert "no passage about 'tax law'" in refused(cli("highlights", script, "--json", "--topic", "tax law"))


def test_a_shows_own_phrase_is_skipped_as_its_kind(cli, script, tmp_path):
    (tmp_path / "rhapsody.toml").write_text('[skip]\noutro = ["Back into CRYSTALS"]')
    succeeded(cli("highlights", script, "--top", 12, "--out", tmp_path / "out"))
    selection = read_json(tmp_path / "out" / "selection.json")
    assert kinds_of(selection, "as the loaf sits") == {"outro"}
    assert not any(word["text"] == "packs" for clip in selection["clips"] for word in clip["words"])


@pytest.mark.parametrize(
    ("line", "causes"), [('adverts = ["socks"]', ["adverts", "'advert'", "'outro'"]), ('advert = ["?!"]', ["advert"])]
)
def test_a_mistake_under_skip_is_named(cli, script, tmp_path, line, causes):
    (tmp_path / "rhapsody.toml").write_text(f"[skip]\n{line}")
    err = refused(cli("highlights", script, "--json"))
    for cause in ("rhapsody.toml", "skip", *causes):
        assert cause in err


def test_the_script_without_case_or_marks_gets_most_of_its_sentences_back():
    words = annotate(episode_of(" ".join(RAW))).episode.words
    assert [word.text.lower().strip(".,?") for word in words] == RAW
    true = {at for at, word in enumerate(SPOKEN) if word[-1] in ".?"}
    found = {at for at, word in enumerate(words) if word.text[-1] in ".?"}
    assert len(true & found) > 0.6 * max(len(true), len(found))
    assert all(sentence.text[0].isupper() for sentence in split_sentences(words))


def test_the_same_words_are_read_by_the_passage_model_only_once(monkeypatch):
    episode = episode_of(" ".join(RAW))
    first = annotate(episode)
    monkeypatch.setattr("rhapsody_studio.text.annotation._passage_model", lambda: pytest.fail("the model was run"))
    assert annotate(episode).episode == first.episode


def test_a_search_hit_in_raw_captions_is_cut_as_punctuated_sentences(cli, tmp_path):
    index = ["--index", tmp_path / "index"]
    succeeded(cli("index", write_captions(tmp_path / "raw.srt", RAW), *index))
    lengths = ["--min-seconds", 25, "--max-seconds", 50]
    succeeded(cli("search", "steering wheel", *index, "--clip", 1, *lengths, "--out", tmp_path / "cut"))
    (clip,) = read_json(tmp_path / "cut" / "highlights.json")["highlights"]
    assert "steering wheel" in clip["text"]
    assert re.fullmatch(r"[A-Z].*\. [A-Z].*[.?]", clip["text"])
    assert 25 <= clip["end"] - clip["start"] <= 50


def test_a_real_recognizers_loop_gives_no_clip_and_no_chapter_title(cli, shared_data, tmp_path):
    succeeded(cli("highlights", shared_data / "awkward" / "loop.json", "--top", 5, "--out", tmp_path / "out"))
    selection = read_json(tmp_path / "out" / "selection.json")
    (loop,) = [(part["start"], part["end"]) for part in selection["skipped"] if part["kind"] == "loop"]
    assert loop == pytest.approx((55, 110), abs=3)
    assert overlapping(loop, spans_in(tmp_path / "out")) == []
    elsewhere = {normalize_word(word["text"]) for word in selection["words"] if not loop[0] <= word["start"] < loop[1]}
    only_in_loop = {normalize_word(word["text"]) for word in selection["words"]} - elsewhere
    titled = {normalize_word(word) for chapter in selection["chapters"] for word in chapter["title"].split()}
    assert only_in_loop
    assert titled
    assert titled & only_in_loop == set()


def test_a_real_speech_has_no_advert(cli, shared_data):
    result = json.loads(succeeded(cli("highlights", shared_data / "awkward" / "loop.json", "--json")))
    assert [part for part in result["skipped"] if part["kind"] == "advert"] == []


def test_captions_from_a_real_transcript_of_turns_do_not_overlap(cli, shared_data, tmp_path):
    recording = shutil.copy(shared_data / "audio" / "weekly_address.opus", tmp_path)
    transcript = ["--transcript", shared_data / "awkward" / "riverside.txt"]
    succeeded(cli("highlights", recording, *transcript, "--top", 3, "--out", tmp_path / "out"))
    words = read_json(tmp_path / "out" / "selection.json")["words"]
    assert [(word, following) for word, following in pairwise(words) if word["end"] > following["start"]] == []
    cues = [pair for path in tmp_path.glob("out/clips/*.srt") for pair in pairwise(pysubs2.load(path))]
    assert cues
    assert all(cue.end <= following.start for cue, following in cues)
