import json

import pytest

from rhapsody_dataset import Chapter
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_studio.summaries.creators_chapters import creators_chapters
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.show_notes import show_notes
from rhapsody_studio.summaries.writing import local_model
from rhapsody_studio.summaries.writing.drafts import Draft
from rhapsody_studio.summaries.writing.lines import Lines
from rhapsody_studio.summaries.writing.passages import Passage
from rhapsody_studio.summaries.writing.writer import Writer
from tests.helpers import chatter, episode_of, mixed_lines, refused, srt_of, succeeded, words_of
from tests.predictions import with_predictions

CLIP = "Most hives die in the spring. Sugar syrup keeps a weak colony alive until the first flowers open."
OWN = (Chapter(0.0, "Hello!"), Chapter(60.0, "Chapter 2"), Chapter(120.0, "The <best> bit"))


def passage(text):
    return Passage(tuple(split_sentences(words_of(text))))


def write(writer, **fields):
    return writer.write(
        EpisodeText(with_predictions(episode_of(f"{chatter(80)} {CLIP}", **fields))), [passage(CLIP).sentences]
    )


def answering(**by_phrase):
    """Reply by a word of the task, and else with nothing usable."""
    return lambda request: next(
        (reply for phrase, reply in by_phrase.items() if phrase in request["messages"][0]["content"]), "Okay."
    )


@pytest.mark.network
def test_the_quote_writer_gives_whole_sentences():
    title, post = write(Writer("quote")).clips[0]
    assert title == "Most hives die in the spring"
    assert post == "“Sugar syrup keeps a weak colony alive until the first flowers open.”"


@pytest.mark.network
def test_quotations_are_not_put_after_one_name_as_if_that_person_said_them():
    text = EpisodeText(with_predictions(episode_of(f"{chatter(80)} {CLIP}")))
    assert Writer("quote").write(text, hosts=["Ada Lovell"]).summary.startswith("From the episode: “")


def test_a_clips_title_that_the_local_model_is_unsure_of_gives_way_to_a_quotation():
    clip = passage(CLIP)
    lines = Lines({("title", clip): [Draft("Sugar syrup for a weak colony", -12.0)]})
    assert lines.for_clips([clip])[0].title == "Most hives die in the spring"


def test_post_copy_is_the_sentence_that_an_editor_would_pick():
    mice = "Mice creep into a hive through any gap wider than a pencil."
    annotated = with_predictions(episode_of(f"{CLIP} {mice}"), pick={mice: 3.0})
    assert Lines({}).for_clips([Passage.of(annotated, annotated.sentences)])[0].post == f"“{mice}”"


def test_takeaways_come_from_the_chapters_that_have_the_best_sentences():
    idle = passage("So I was like, that is really just the thing, you see, for me and my stuff.")
    said = [f"A strong colony of {kind} bees needs twenty kilos of honey for the winter." for kind in "ABCD"]
    takeaways = Lines({}).takeaways([idle, *map(passage, said)])
    assert [takeaway.title for takeaway in takeaways] == [f"“{sentence}”" for sentence in said]


@pytest.mark.network
def test_a_creators_chapters_are_kept_and_only_an_unnamed_one_is_titled():
    first, unnamed, last = write(Writer("quote"), chapters=OWN).chapters
    assert [first, last] == [OWN[0], OWN[2]]
    assert unnamed.start == 60
    assert f"{unnamed.title}." in chatter(80)


def test_a_descriptions_timestamps_are_the_creators_chapters():
    episode = episode_of(
        chatter(80), description="About bees.\n(00:30) - Mites\n1:05 - 2:00 Honey\n02:00 | Winter\nBye"
    )
    assert creators_chapters(episode) == [(0, "Intro"), (30, "Mites"), (65, "Honey"), (120, "Winter")]


def test_opening_hours_in_a_description_are_not_chapters():
    assert creators_chapters(episode_of(chatter(80), description="0:30 am Dawn\n1:30 am Night\n2:00 am Late")) == []


def test_only_the_chapters_of_show_notes_look_like_timestamps():
    notes = show_notes("About bees.", [Chapter(3725, "Feed them.")], [OWN[0], OWN[2]])
    assert notes == "About bees.\n\nTakeaways\n- Feed them. (1h02m05s)\n\nChapters\n0:00 Hello!\n2:00 The ‹best› bit\n"


def test_a_long_passage_is_shown_by_its_opening_and_its_recurring_words():
    filler = " ".join(["We had a lot of things to do that day."] * 12)
    long = passage(f"Why do hives die? {filler} Varroa mites feed on larvae. {filler} Varroa mites hide among larvae.")
    excerpt = long.excerpt(100)
    assert excerpt.startswith("Why do hives die?")
    assert excerpt.endswith("Varroa mites hide among larvae.")
    assert len(excerpt.split()) <= 100


@pytest.mark.network
def test_a_language_models_first_version_that_passes_is_used(endpoint):
    endpoint.script = answering(headline='1. Why 90% of hives die\n2. "Why hives die in the spring"\n3. Spring hives')
    assert write(Writer("llm")).clips[0].title == "Why hives die in the spring"


@pytest.mark.network
def test_a_line_that_invents_gives_way_to_a_quotation(endpoint):
    endpoint.script = answering(headline="Senator Lovell says hives die")
    assert write(Writer("llm")).clips[0].title == "Most hives die in the spring"


@pytest.mark.network
def test_a_summary_that_invents_a_speaker_gives_way_to_quotations(endpoint, caplog):
    endpoint.script = answering(description="Senator Ada Lovell talks about hives.")
    assert write(Writer("llm")).summary.startswith("From the episode: “")
    assert "says what the episode does not" in caplog.text


@pytest.mark.network
def test_a_transcript_reaches_a_language_model_only_as_material(endpoint):
    endpoint.script = answering()
    write(Writer("llm"))
    assert all("syrup" not in request["messages"][0]["content"] for request in endpoint.requests)
    assert any("syrup" in request["messages"][1]["content"] for request in endpoint.requests)


@pytest.fixture
def transcript(tmp_path):
    (tmp_path / "a.srt").write_text(srt_of(mixed_lines(60)))
    return tmp_path / "a.srt"


@pytest.mark.slow
@pytest.mark.network
def test_one_estimate_counts_every_request_and_none_is_sent_twice(cli, transcript, endpoint):
    endpoint.script = answering()
    _, _, err = cli("highlights", transcript, "--json", "--writer", "llm", "--estimate")
    assert not endpoint.requests
    for _ in range(2):
        succeeded(cli("highlights", transcript, "--json", "--writer", "llm"))
    assert f": {len(endpoint.requests)} new requests" in err


def test_the_llm_writer_needs_a_model_before_any_work(cli, transcript):
    assert "No language model is set" in refused(cli("highlights", transcript, "--writer", "llm"))


def test_a_writer_that_the_environment_misnames_is_refused(cli, transcript, monkeypatch):
    monkeypatch.setenv("RHAPSODY_WRITER", "poet")
    assert "writer should be one of local, llm, quote" in refused(cli("summarize", transcript))


@pytest.fixture
def no_model(monkeypatch, tmp_path):
    """The local writer's model cannot be had. Returns the tries."""
    tries = []

    def merge(adapter):
        tries.append(adapter)
        raise SetupError("The Hub cannot be reached.")

    monkeypatch.setenv("RHAPSODY_WRITER", "local")
    monkeypatch.setattr(local_model, "merged_folder", lambda _: tmp_path / "merged")
    monkeypatch.setattr(local_model, "merge", merge)
    return tries


@pytest.mark.slow
@pytest.mark.network
def test_without_its_model_a_run_finishes_with_quotations_and_says_so(cli, transcript, no_model):
    code, out, err = cli("highlights", transcript, "--json")
    assert code == 0, err
    assert "quotations this time. The Hub cannot be reached." in err
    assert json.loads(out) == json.loads(succeeded(cli("highlights", transcript, "--json", "--writer", "quote")))


@pytest.mark.slow
@pytest.mark.network
def test_makeshift_results_are_made_again_by_the_next_run(cli, transcript, no_model, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    for _ in range(2):
        succeeded(cli("highlights", transcript.parent, "--out", out))
    assert len(no_model) == 2


@pytest.mark.slow
@pytest.mark.network
def test_indexing_and_search_never_load_the_writer(cli, transcript, no_model, tmp_path_factory):
    index = tmp_path_factory.mktemp("index") / "archive"
    succeeded(cli("index", transcript, "--index", index))
    assert succeeded(cli("search", "garden", "--index", index))
    assert not no_model
