import pytest

from rhapsody_studio.show.settings import load_settings

BY_HAND = """\
# Our show
min_seconds = 15  # short ones do best

[Glossary]
# Guests
"Ada Lee" = ["ada lea"]  # episode 4
Crumbwell = "crumb well"  # the sponsor

[style]
Highlight-Colour = "#ff0000"  # brand red
crop_boxes = [[0, 0, 10, 10]]

[[never]]
end = "0:30"  # the intro
"""


@pytest.fixture
def settings(studio):
    return studio.folder / "rhapsody.toml"


def save(studio, **changes):
    state = studio.ask("GET", "/api/show")
    return studio.ask("PUT", "/api/show", {"revision": state["revision"], "values": state["values"] | changes})


def test_only_what_was_changed_differs(studio, settings):
    settings.write_text(BY_HAND)
    save(studio, style={"highlight_color": "#00ff00"})
    assert settings.read_text() == BY_HAND.replace("#ff0000", "#00ff00")


def test_a_removed_entry_leaves_its_comment_in_place(studio, settings):
    settings.write_text(BY_HAND)
    save(studio, glossary={"Crumbwell": ["crumb well"]})
    assert settings.read_text() == BY_HAND.replace('"Ada Lee" = ["ada lea"]  #', "#")


@pytest.mark.parametrize(
    "text",
    [
        "",
        BY_HAND,
        BY_HAND.replace("\n", "\r\n"),
        "\ufeff" + BY_HAND,
        'glossary = [  # names\n  "Ada Lee",  # a guest\n  "Crumbwell",\n]\n[style]\ntitle = false  # no end of line',
        'glossary = {Crumbwell = []}  # inline\nstyle = {title = false}\nspeakers.A = "Old"  # dotted\n',
        'style.title = false  # dotted\nglossary.Crumbwell = []\n[[never]]\nend = 5\n[speakers]\nA = "Old"\n',
    ],
    ids=["empty", "tables", "windows", "marked", "list", "inline", "dotted"],
)
def test_every_way_of_writing_takes_every_change_and_keeps_its_comments(studio, settings, text):
    settings.write_bytes(text.encode())
    names = {
        "hosts": ["Zoë"],
        "speakers": {"Speaker 1": 'Bo "B" Li'},
        "glossary": {"Ada Lee": ["aid a lee"], "a.b": []},
    }
    save(studio, **names, style={"caption_size": "large", "title": True})
    read, written = load_settings(studio.folder), settings.read_bytes().decode()
    assert {name: getattr(read, name) for name in names} == names
    assert read.style.caption_size == "large"
    assert read.style.title
    comments = [line[line.index("# ") :] for line in text.splitlines() if "# " in line]
    assert [comment for comment in comments if comment not in written] == []
    assert written.count("\r\n") == (written.count("\n") if "\r" in text else 0)


def test_an_episodes_own_names_stay_when_the_shows_change(studio, settings):
    own = '[speakers."talk"]\n"Speaker 1" = "Ada"  # the guest\n'
    settings.write_text(own)
    assert save(studio, speakers={"HOST": "Bo"})["values"]["speakers"] == {"HOST": "Bo"}
    assert own in settings.read_text()


def test_a_list_of_names_stays_a_list(studio, settings):
    settings.write_text('glossary = ["Ada Lee", "Crumbwell"]\n')
    save(studio, glossary={"Crumbwell": [], "Bo": []})
    assert settings.read_text() == 'glossary = ["Crumbwell", "Bo"]\n'


def test_a_file_that_was_edited_meanwhile_is_not_overwritten(studio, settings):
    state = studio.ask("GET", "/api/show")
    settings.write_text(BY_HAND)
    state["values"]["hosts"] = ["Bo"]
    assert "has changed since" in studio.refusal("PUT", "/api/show", state, status=409)
    assert settings.read_text() == BY_HAND


@pytest.mark.parametrize(
    ("style", "cause"),
    [
        ({"text_color": "red"}, "should look like"),
        ({"logo": "missing.png"}, "is not a file"),
        ({"logo": "../outside.png"}, "leads out of the studio's folder"),
        ({"glow": True}, "unknown key"),
    ],
)
def test_a_wrong_value_is_named_and_not_written(studio, settings, style, cause):
    state = studio.ask("GET", "/api/show")
    state["values"]["style"] |= style
    assert cause in studio.refusal("PUT", "/api/show", state)
    assert not settings.exists()


def test_a_correction_joins_the_glossary_once(studio, settings):
    settings.write_text(BY_HAND)
    for _ in range(2):
        studio.ask("POST", f"{studio.api()}/glossary", {"name": "Ada Lee", "heard": "aid a lee"})
    assert settings.read_text() == BY_HAND.replace('["ada lea"]', '["ada lea", "aid a lee"]')


def test_settings_above_the_folder_are_carried_in_and_not_written_to(studio, settings, tmp_path):
    (tmp_path / "rhapsody.toml").write_text(BY_HAND)
    studio.ask("POST", f"{studio.api()}/glossary", {"name": "Bo", "heard": "bow"})
    assert (tmp_path / "rhapsody.toml").read_text() == BY_HAND
    assert list(load_settings(studio.folder).glossary) == ["Ada Lee", "Crumbwell", "Bo"]


def test_settings_that_link_out_of_the_folder_are_not_written_to(studio, settings, tmp_path):
    (tmp_path / "other.toml").write_text(BY_HAND)
    settings.symlink_to(tmp_path / "other.toml")
    assert "leads out" in studio.refusal("POST", f"{studio.api()}/glossary", {"name": "Bo"})
    assert (tmp_path / "other.toml").read_text() == BY_HAND


def test_artwork_never_replaces_a_file(studio):
    names = []
    for content in (b"first", b"second"):
        studio.ask("PUT", "/api/uploads/b?name=logo.png", content=content)
        names.append(studio.ask("POST", "/api/show/artwork/b")["name"])
    assert {name: (studio.folder / name).read_text() for name in names} == {
        "artwork/logo.png": "first",
        "artwork/logo-2.png": "second",
    }
