import pytest

from rhapsody_dataset.speaker_labels import is_placeholder, numbered_label


@pytest.mark.parametrize(
    "label",
    [None, "", numbered_label(12), "SPEAKER_00", "spk_0", "Speaker A", "S1", "0", "Guest-1", "Co-host", "MEE009"],
)
def test_a_label_that_names_nobody_is_a_placeholder(label):
    assert is_placeholder(label)


@pytest.mark.parametrize("label", ["Ada", "Ada Lee (host)", "Christopher Guest", "50 Cent", "Malcolm X", "Jo", "李"])
def test_a_name_is_no_placeholder(label):
    assert not is_placeholder(label)
