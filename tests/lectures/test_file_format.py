import json
from pathlib import Path

import pytest

from explorer.core.errors import InputError
from explorer.data.tables import File
from explorer.i18n.translator import Translator
from explorer.lectures.file_format import MAX_FILE_BYTES, Lecture, Scene, parse_lecture_file, serialize_lecture

VERSION_1 = (Path(__file__).parents[1] / "fixtures/lecture-version-1.json").read_bytes()


def alter_file(**fields):
    return json.dumps(json.loads(VERSION_1) | fields).encode()


def test_a_version_1_file_opens_whole_and_is_written_back_unchanged():
    coin_keys = {"model": "beta-binomial", "a": "2", "b": "2", "successes": "7", "trials": "10"}
    tool_keys = {"lecture_hide": "on", "lecture_axes": "0,1,0,6,0,1,0,1", "lecture_pin": "0:line:0,0.5,1:0,2,0"}
    scenes = (
        Scene("updating", coin_keys | tool_keys, "**7 of 10**: where is <b>θ</b>? $x$"),
        Scene("estimates", {"data": "H H T", "loss": "absolute"}),
        Scene("mcmc", {"target": "banana", "steps": "200", "at": "40"}, "这条链可信吗？"),
    )
    lecture = Lecture("Week 3 · 第三周", scenes)
    for content in (VERSION_1, b"\xef\xbb\xbf" + VERSION_1, alter_file(tables="ignored in version 1")):
        assert parse_lecture_file(content) == (lecture, {})
    assert json.loads(serialize_lecture(lecture, {})) == json.loads(VERSION_1)


def test_a_table_edited_in_the_file_is_linked_by_its_new_fingerprint_and_an_unused_one_is_dropped():
    tables = [{"id": "old", "name": "a.csv", "content": "x\n1"}, {"id": "unused", "name": "b.csv", "content": "y\n2"}]
    lecture, files = parse_lecture_file(alter_file(version=2, tables=tables, scenes=[{"link": "updating?file_id=old"}]))
    fingerprint = File("a.csv", b"x\n1").fingerprint
    assert lecture.scenes[0].keys == {"file_id": fingerprint}
    written = json.loads(serialize_lecture(lecture, files))
    assert (written["version"], written["tables"]) == (2, [tables[0] | {"id": fingerprint}])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (VERSION_1[:200], "line 8"),
        (b"\xff\xd8\xff\xe0 a picture", "not a Bayes Explorer lecture"),
        (b"[" * 2_000_000, "not a Bayes Explorer lecture"),
        (b" " * (MAX_FILE_BYTES + 1), "20 MB"),
        (alter_file(version=3), "version 3"),
        (alter_file(version=True), "“version”"),
        (alter_file(version=2, tables=[1]), "“tables”"),
        (alter_file(version=2, tables=[{"content": 1}]), "“content” must be text"),
        (alter_file(scenes=None), "“scenes”"),
        (alter_file(title="\ud800"), "“title” must be text"),
        (alter_file(scenes=[{"link": "updating"}] * 101), "100 scenes"),
        (alter_file(scenes=[{"link": "updating?data=" + "1" * 50_000}] * 21), "1,000 kB"),
        (alter_file(scenes=[{"link": "updating"}, 7]), "Scene 2: It has no “link”"),
        (alter_file(scenes=[{"link": "../streamlit_app"}]), "streamlit_app"),
        (alter_file(scenes=[{"link": "mcmc", "caption": "x" * 301}]), "300 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_file_gets_a_message_in_both_languages(content, expected):
    with pytest.raises(InputError) as caught:
        parse_lecture_file(content)
    english, chinese = (Translator(language).describe_error(caught.value) for language in ("en", "zh"))
    assert expected in english != chinese


def test_a_scene_drops_the_host_the_language_and_embedding():
    content = alter_file(scenes=[{"link": "https://example.org/x/mcmc?lang=zh&embed=true&rho=0.5"}])
    assert parse_lecture_file(content)[0].scenes[0].link == "mcmc?rho=0.5"


def test_a_table_id_is_replaced_only_in_the_keys_that_name_a_file():
    tables, scenes = [{"id": "1", "name": "a.csv", "content": "x\n1"}], [{"link": "updating?a=1&file_id=1&edit_id=1"}]
    lecture, files = parse_lecture_file(alter_file(version=2, tables=tables, scenes=scenes))
    (fingerprint,) = files
    assert lecture.scenes[0].keys == {"a": "1", "file_id": fingerprint, "edit_id": fingerprint}
