import json
import re
from itertools import pairwise

import networkx
import numpy as np
import pytest

from rhapsody_dataset import Episode, audio
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_studio.rendering import mixing
from rhapsody_studio.rendering.sound import RATE, measure
from rhapsody_studio.summaries import thesis
from rhapsody_studio.summaries.chapters import first_sentences
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.writing.writer import Writer
from rhapsody_studio.text.annotation import annotate
from tests import fakes
from tests.helpers import EXAMPLE, PLAIN, chatter, episode_of, mixed_lines, refused, srt_of, succeeded, words_of
from tests.predictions import with_predictions

TOPICS = [
    "The hive keeps its honey in the comb. A beekeeper checks the hive for mites. The queen lays eggs in the hive. ",
    "A mortgage is a loan against the house. The bank sets the interest on a mortgage. We paid the mortgage early. ",
    "The telescope gathers light from a galaxy. A mirror in the telescope does it. We aim the telescope at Saturn. ",
]
SUBJECTS = ("hive", "mortgage", "telescope")
AD = "This episode is brought to you by Zorbo. Zorbo makes socks that last. Go to zorbo.com/walk for ten percent off. "
INTRO = "Hello and welcome to the show. I'm Ada Lovell, and I'm joined by Bo Tanaka. "
INTRO += "Today we are talking about how a beekeeper looks after a hive. "


LINES = mixed_lines(60)


def talk_about(topic, sentences):
    return " ".join(mixed_lines(sentences, lines=re.findall(r"\S.*?\.", topic))) + " "


def run_summarize(cli, folder, *options, lines=LINES):
    (folder / "a.srt").write_text(srt_of(lines))
    return cli("summarize", folder / "a.srt", "--json", *options)


def summarize(cli, folder, *options, lines=LINES):
    return json.loads(succeeded(run_summarize(cli, folder, *options, lines=lines)))


@pytest.fixture(scope="module")
def quoted_summary():
    episode = episode_of(AD + chatter(9) + " " + INTRO + talk_about(TOPICS[0], 24) + chatter(20))
    return Writer("quote").write(EpisodeText(annotate(episode))).summary


@pytest.mark.network
def test_a_quoted_summary_tells_who_speaks_and_on_what(quoted_summary):
    assert quoted_summary.startswith("With Ada Lovell and Bo Tanaka. From the episode: “")
    assert "how a beekeeper looks after a hive" in quoted_summary


@pytest.mark.network
def test_a_quoted_summary_leaves_out_the_advert_and_the_greeting(quoted_summary):
    assert "Zorbo" not in quoted_summary
    assert "welcome" not in quoted_summary


@pytest.mark.network
def test_a_quoted_summary_keeps_to_its_length(quoted_summary):
    assert len(quoted_summary.split()) <= 80


@pytest.mark.slow
@pytest.mark.network
def test_a_real_summary_keeps_so_far_whole(cli, shared_data):
    # With this much room the sentence is quoted, wherever it ranks.
    out = succeeded(cli("summarize", shared_data / "awkward" / "loop.json", "--json", "--words", 200))
    assert "So far this year" in json.loads(out)["summary"]


@pytest.fixture(scope="module")
def three_topics():
    episode = episode_of("".join(talk_about(topic, 66) for topic in TOPICS))
    return episode, Writer("quote").write(EpisodeText(with_predictions(episode))).chapters


@pytest.mark.network
def test_chapters_start_where_the_topic_changes(three_topics):
    episode, found = three_topics
    changes = [next(word.start for word in episode.words if word.text == subject) for subject in SUBJECTS]
    assert [chapter.start for chapter in found] == pytest.approx(changes, abs=12)


@pytest.mark.network
def test_a_quoted_chapter_title_is_a_whole_sentence_of_its_own(three_topics):
    _, found = three_topics
    for topic, chapter in zip(TOPICS, found, strict=True):
        assert f"{chapter.title}." in re.findall(r"\S.*?\.", topic)


@pytest.mark.network
@pytest.mark.parametrize("lines", [9, 12, 40, pytest.param(400, marks=pytest.mark.slow)])
def test_chapters_keep_youtubes_rules(cli, tmp_path, lines):
    starts = [chapter["start"] for chapter in summarize(cli, tmp_path, lines=mixed_lines(lines))["chapters"]]
    assert starts[0] == 0
    assert len(starts) >= 3
    assert min(end - start for start, end in pairwise([*starts, 4 * lines])) >= 10


def test_a_short_episode_gets_three_chapters_though_the_best_start_is_in_its_middle():
    words = words_of(" ".join(f"This is sentence {at}." for at in range(9)), seconds_each=1)
    text = EpisodeText(with_predictions(Episode("short", 36.0, tuple(words))))
    assert first_sentences(text, np.arange(9) == 4) == [0, 3, 6]


@pytest.mark.network
def test_chapter_files_hold_the_chapters(cli, tmp_path):
    found = summarize(cli, tmp_path, "--out", tmp_path)["chapters"]
    listed = json.loads((tmp_path / "a.chapters.json").read_bytes())["chapters"]
    assert listed == [{"startTime": chapter["start"], "title": chapter["title"]} for chapter in found]
    assert (tmp_path / "a.chapters.txt").read_text().startswith(f"0:00 {found[0]['title']}\n")


@pytest.mark.network
def test_show_notes_hold_the_summary_the_takeaways_and_the_chapters(cli, tmp_path):
    result = summarize(cli, tmp_path, "--out", tmp_path)
    summary, takeaways, chapters = (tmp_path / "a.show-notes.txt").read_text(encoding="utf-8").split("\n\n")
    assert summary == result["summary"]
    assert result["takeaways"][0]["title"] in takeaways
    assert chapters == "Chapters\n" + (tmp_path / "a.chapters.txt").read_text(encoding="utf-8")


@pytest.mark.network
@pytest.mark.parametrize("words", [1, 5, 12, 30])
def test_a_quoted_summary_keeps_to_the_words_asked_for(cli, tmp_path, words):
    assert 0 < len(summarize(cli, tmp_path, "--words", words)["summary"].split()) <= words


@pytest.mark.network
def test_what_summarize_wrote_is_not_taken_for_an_episode(cli, tmp_path):
    summarize(cli, tmp_path, "--out", tmp_path)
    assert len(succeeded(cli("summarize", tmp_path, "--json")).splitlines()) == 1


@pytest.mark.network
def test_too_short_an_episode_has_a_summary_and_no_chapters(cli, tmp_path):
    result = summarize(cli, tmp_path, lines=PLAIN)
    assert list(result) == ["format", "id", "method", "summary", "chapters", "takeaways"]
    assert result["chapters"] == []


@pytest.mark.slow
@pytest.mark.network
def test_two_episodes_of_one_name_do_not_share_a_summarys_file(cli, tmp_path):
    for show, lines in (("one", LINES), ("two", mixed_lines(65, seed=1)), ("one", LINES)):
        (tmp_path / show).mkdir(exist_ok=True)
        summarize(cli, tmp_path / show, "--out", tmp_path / "notes", lines=lines)
    assert sorted(path.name for path in tmp_path.glob("notes/*summary*")) == ["a-2.summary.txt", "a.summary.txt"]


@pytest.mark.network
def test_first_minute_is_the_words_of_the_first_sixty_seconds(cli, tmp_path):
    assert summarize(cli, tmp_path, "--method", "first-minute")["summary"] == " ".join(LINES[:15])


@pytest.mark.parametrize("variant", ["sum", "multiply-average"])
def test_textrank_is_networkxs_pagerank_on_the_thesis_weights(variant):
    vectors, fun = np.random.default_rng(0).random((30, 8), np.float32), np.random.default_rng(1).random(30)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    both = np.add.outer(fun, fun)
    weights = (vectors @ vectors.T + both if variant == "sum" else vectors @ vectors.T * both / 2) * (1 - np.eye(30))
    expected = networkx.pagerank(networkx.from_numpy_array(weights), 0.85, max_iter=100)
    assert thesis.page_ranks(vectors, fun, variant) == pytest.approx(list(expected.values()), abs=1e-5)


@pytest.mark.network
@pytest.mark.parametrize(
    "encoder", [[], pytest.param(["--summary-model", "sentence-transformers/all-MiniLM-L6-v2"], marks=pytest.mark.slow)]
)
def test_textrank_gives_ten_sentences_in_order_with_any_encoder(cli, tmp_path, encoder):
    lines = [f"{line[:-1]} {number}." for number, line in enumerate(PLAIN * 5)]
    summary = summarize(cli, tmp_path, "--method", "textrank", *encoder, lines=lines)["summary"]
    chosen = [line for line in lines if line in summary]
    assert " ".join(chosen) == summary
    assert len(chosen) == 10


def test_anchors_are_the_five_most_entertaining_with_two_on_each_side():
    text = EpisodeText(with_predictions(episode_of(" ".join(f"This is sentence {at}." for at in range(40)))))
    text.entertainment = np.isin(np.arange(40), [0, 10, 11, 20, 39]) * 1.0
    assert thesis.anchored(text) == [0, 1, 2, *range(8, 14), *range(18, 23), 37, 38, 39]


@pytest.mark.slow
@pytest.mark.network
def test_abstractive_runs_a_bart(cli, tmp_path, tiny_llama):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_llama)
    sizes = {
        f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in (("layers", 1), ("ffn_dim", 8))
    }
    config = transformers.BartConfig(vocab_size=len(tokenizer), d_model=16, max_position_embeddings=64, **sizes)
    model = transformers.BartForConditionalGeneration(config)
    model.final_logits_bias[0, tokenizer.encode(" volcano", add_special_tokens=False)] = 99
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "bart")
    options = ["--method", "abstractive", "--words", 2, "--summary-model"]
    assert summarize(cli, tmp_path, *options, tmp_path / "bart")["summary"].split()[1:] == ["volcano"]


@pytest.mark.slow
def test_a_summary_model_that_cannot_be_loaded_is_named(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    err = refused(run_summarize(cli, tmp_path, "--method", "abstractive", "--summary-model", tmp_path / "empty"))
    assert f"The summary model {tmp_path / 'empty'} could not be loaded" in err


@pytest.mark.slow
@pytest.mark.network
def test_a_language_model_gets_a_long_episode_in_parts_once_and_without_ads(cli, tmp_path, endpoint):
    endpoint.script = lambda request: "Notes." if len(request["messages"][1]["content"]) > 999 else "The summary."
    lines = [*mixed_lines(100), AD, *mixed_lines(500, seed=1)]
    for _ in range(2):
        assert summarize(cli, tmp_path, "--method", "llm", lines=lines)["summary"] == "The summary."
    assert len(endpoint.requests) == 3
    assert "Zorbo" not in str(endpoint.requests)


def test_a_language_models_cut_off_reply_is_refused(cli, tmp_path, endpoint):
    endpoint.script = lambda _: fakes.completion("Half a sen", "length")
    code, _, err = run_summarize(cli, tmp_path, "--method", "llm")
    assert code == 1, err
    assert "the reply was cut off" in err


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize("method", ["highlights", "anchors", "textrank"])
def test_a_trailer_is_whole_sentences_within_a_minute_at_the_clips_loudness(cli, tmp_path, method):
    out = succeeded(cli("trailer", EXAMPLE, "--method", method, "--out", tmp_path / "t.mp3"))
    loudness, peak = measure(tmp_path / "t.mp3")
    captions, seconds = read_transcript(tmp_path / "t.vtt").words, audio.duration(tmp_path / "t.mp3")
    assert 25 < seconds <= 60
    assert loudness == pytest.approx(-16, abs=1)
    assert peak <= -1
    assert [word.text for word in captions] == [word for line in out.splitlines() for word in line.split()[1:]]
    assert captions[-1].text[-1] in ".?!"
    assert captions[-1].end == pytest.approx(seconds - 0.3, abs=0.06)
    if method == "highlights":  # a short hook, then longer passages
        assert len(out.splitlines()[0].split()) < 45 < len(out.split()) / 2


@pytest.mark.slow
@pytest.mark.network
def test_a_trailer_replaces_only_its_own_files(cli, tmp_path):
    (tmp_path / "t.srt").write_text("mine")
    assert "is not as Rhapsody wrote it" in refused(cli("trailer", EXAMPLE, "--out", tmp_path / "t.wav"))
    for _ in range(2):
        succeeded(cli("trailer", EXAMPLE, "--out", tmp_path / "u.wav"))
    err = refused(cli("trailer", tmp_path / "u.wav", "--out", tmp_path / "u.wav", "--overwrite"))
    assert "episode's own files" in err


def test_pieces_are_levelled_and_cross_faded_outside_their_words():
    words = [*words_of("One two.", 1), *words_of("Three four.", 5)]
    plan = mixing.lay_out(Episode("e", 9.0, tuple(words)), [tuple(words[:2]), tuple(words[2:])])
    sounds = [
        np.full((stop - first, 2), level, np.float32)
        for (first, stop), level in zip(plan.spans, (0.9, 0.1), strict=True)
    ]
    mix = mixing.mixed(plan, sounds)[:, 0]
    assert [mix[round(word.start * RATE)] for word in plan.clip.words] == pytest.approx([0.05] * 4, rel=0.01)
    assert np.abs(np.diff(mix)).max() < 1e-4
    assert mix[RATE : 2 * RATE].min() > 0.03
    assert mix[0] == 0
    assert mix[-1] == 0
