"""What a second hearing may change, and what it may not."""

import pytest

from rhapsody_dataset import Word
from rhapsody_dataset.speech.merging import merged

CONFIDENCES = {"~": 0.3, "=": None}


def heard(text, speaker=None, start=0):
    """A word a second. One that starts with ~ is doubtful, and one with = has no confidence."""
    return [
        Word(word.lstrip("~="), at, at + 1, speaker, CONFIDENCES.get(word[0], 0.9))
        for at, word in enumerate(text.split(), start)
    ]


def said(words):
    return " ".join(word.text for word in words)


@pytest.mark.parametrize(
    ("first", "second", "meant"),
    [
        ("I did ~my medical work there.", "I did biomedical work there.", "I did biomedical work there."),
        ("Look at ~ear books, they say.", "look at yearbooks. They say", "Look at yearbooks, they say."),
        ("It was late. ~Code emails work.", "it was late, cold emails work", "It was late. Cold emails work."),
        ("It was late, ~code emails work.", "It was late. Cold emails work.", "It was late, cold emails work."),
        ("We left. Went there at six.", "We left. I went there at six.", "We left. I went there at six."),
        ("We met in the ~use. It was late.", "We met in the U.S. It was late.", "We met in the U.S. It was late."),
        ("We all like the ~stark.", "We all like the stock", "We all like the stock."),
    ],
)
def test_a_doubtful_word_gives_way_and_the_punctuation_stays(first, second, meant):
    assert said(merged(heard(first), heard(second))) == meant


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param("It is, ~you ~know, a long way.", "It is a long way.", id="tidied away"),
        pytest.param(
            "So it is ~one ~two ~three ~four ~five and so on we go", "So it is x and so on we go", id="skipped"
        ),
        pytest.param("It is a long way.", "It is a long long way a long way a long way.", id="looped"),
        pytest.param("It is a long way.", "It is ~not a long way.", id="added in doubt"),
        pytest.param("It is a long way.", "now. It is a long way. And", id="a neighbour's words"),
        pytest.param("Splendid it is today.", "Did it is today.", id="cut short at an end"),
        pytest.param(
            "~One ~two ~three ~four ~five ~six.", "Thanks for watching this video, everyone.", id="other speech"
        ),
        pytest.param("~Biomedical was new then.", "Medical was new then.", id="a part of the first word"),
        pytest.param("It is ~just so not fair.", "It is so fair.", id="dropped on both sides of a word"),
        pytest.param("So nobody had gone.", "So, um, nobody had gone.", id="a hesitation"),
        pytest.param("They said we don't do that.", "They said why don't we do that.", id="half of a rewording"),
        pytest.param("It is a long ~way.", "", id="nothing"),
        pytest.param("I make an offer to you.", "I make an ~author to you.", id="less sure"),
        pytest.param("Ask =Wes =Bos about it.", "Ask West Boss about it.", id="a glossary's name"),
        pytest.param("Ask =Wes =Bos about it.", "Ask Wes the Bos about it.", id="within a name"),
        pytest.param("A ~money-back offer here.", "A money back offer here.", id="only spaces"),
    ],
)
def test_a_worse_second_hearing_changes_no_word(first, second):
    assert said(merged(heard(first), heard(second))) == said(heard(first))


def test_of_two_doubtful_spellings_the_likelier_stays():
    second = heard("We went detastling then.")
    second[2] = second[2]._replace(confidence=0.1)
    assert said(merged(heard("We went ~detasseling then."), second)) == "We went detasseling then."


def test_new_words_take_over_the_time_and_the_speaker_of_the_old():
    first = [*heard("Was it", "Ada"), *heard("~my medical work?", "Bo", start=2)]
    assert merged(first, heard("Was it biomedical work?", start=7)) == [
        *first[:2],
        Word("biomedical", 2, 4, "Bo", 0.9),
        first[4],
    ]


def test_added_words_fit_between_their_neighbours():
    first = [*heard("We grew corn.", "Ada"), *heard("Every summer too.", "Ada", start=5)]
    assert merged(first, heard("We grew corn. How lovely! Every summer too.")) == heard(
        "We grew corn. How lovely! Every summer too.", "Ada"
    )


def test_an_addition_may_stand_beside_a_correction():
    words = merged(heard("Do jump on call ~my ~cell today."), heard("Do jump on a call myself today."))
    assert said(words) == "Do jump on a call myself today."


def test_a_word_that_both_heard_is_no_longer_doubtful():
    words = merged(heard("Ask ~him =Bos"), heard("~Ask him Bos"))
    assert [word.confidence for word in words] == [0.9, 0.9, None]
