import base64
import gzip
import json
import pickle
import re
import subprocess

import pytest

from explorer.core.errors import InputError
from explorer.data.read_options import ReadOptions
from explorer.data.tables import File, read_file
from explorer.export import figure
from explorer.export.figure import export_figure
from explorer.topics.registry import TOPICS
from tests.browser.driving import COMMAND
from tests.links import compute_numbers

COIN = {"a": "2", "b": "2", "successes": "4", "trials": "10"}


@pytest.fixture(autouse=True)
def _with_few_states(monkeypatch):
    monkeypatch.setattr(figure, "_MAX_STATE_COUNT", 27)


def read_chunk(document):
    content = gzip.decompress(base64.b64decode(re.search(r'data-path="\w+/figure.bin">([^<]*)', document)[1]))
    return json.loads(content[4 : 4 + int.from_bytes(content[:4], "little")]), content


def expand_element(chunk, index):
    element = chunk["elements"][index]
    return [element, *(part for child in element.get("children", ()) for part in expand_element(chunk, child))]


def test_each_state_shows_the_numbers_of_the_values_on_its_sliders():
    chunk, _ = read_chunk(export_figure("updating", COIN, None, "en", ["a", "successes", "trials"]))
    (node,) = chunk["nodes"]
    assert len(node["states"]) > 12
    for state in node["states"]:
        elements = expand_element(chunk, state["page"]["body"][0])
        shown = {element["key"]: float(element["text"]) for element in elements if element["type"] == "Slider"}
        assert [shown[key] for key in node["slider_keys"]] == state["values"]
        (formula,) = (element["html"] for element in elements if element["type"] == "Formula")
        numbers = [float(number) for number in re.findall(r"<mn>([\d.]+)</mn>", formula)]
        assert numbers[-2:] == pytest.approx(
            [shown["a"] + shown["successes"], 2 + shown["trials"] - shown["successes"]]
        )


@pytest.mark.parametrize("slug", TOPICS)
def test_every_page_exports_within_the_size_limit(slug, monkeypatch):
    monkeypatch.setattr(figure, "_MAX_STATE_COUNT", 3)
    document = export_figure(slug, {}, None, "zh")
    assert len(document.encode()) <= 4_000_000
    assert {element["type"] for element in read_chunk(document)[0]["elements"]} & {"Plot", "Player"}


def test_a_run_has_an_explanation_for_every_step():
    chunk, _ = read_chunk(export_figure("mcmc", {"steps": "150"}, None, "en"))
    (annotations,) = chunk["annotations"].values()
    assert sorted(map(int, annotations)) == list(range(1, 151))


@pytest.mark.parametrize(("steps", "max_fraction"), [("20000", 0), ("300", 0.5)], ids=["sampling", "explaining"])
def test_the_export_of_a_run_can_be_canceled(steps, max_fraction):
    def cancel_job(fraction):
        if fraction > max_fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export_figure("mcmc", {"steps": steps, "seed": "7"}, None, "en", None, cancel_job)


def test_a_worker_reads_a_table_again_from_its_bytes_and_options():
    table = read_file(File("calls.csv", b"Title\ncalls;note\n" + b"3;a\n5;b\n" * 500), ReadOptions(exclude_rows="3"))
    copy = pickle.loads(content := pickle.dumps(table))
    assert len(content) < 1.2 * len(table.original_content)
    assert (copy.name, copy.fingerprint, len(copy.rows)) == ("calls.csv", table.fingerprint, 999)


def test_a_table_past_the_row_limit_is_refused(monkeypatch):
    monkeypatch.setattr(figure, "MAX_TABLE_ROWS", 3)
    with pytest.raises(InputError, match="export_many_rows"):
        export_figure("updating", {}, read_file(File("tosses.csv", b"heads\n1\n0\n1\n")), "en")


def test_the_keys_of_an_uploaded_table_are_not_taken_for_misspellings():
    table = read_file(File("heights.csv", b"y\n1\n2\n4\n"))
    keys = {"code": "m ~ Normal(0, 9); y ~ Normal(m, 1)", "source": "file", "file": "heights.csv", "file_id": "1"}
    assert figure.evaluate_link("model", keys, table, "en").error is None


def test_stops_are_thinned_to_fit_and_what_cannot_fit_is_refused(monkeypatch):
    size = len(export_figure("updating", COIN, None, "en", ["a"]).encode())
    monkeypatch.setattr(figure, "_SCRIPT_BYTES", 0)
    monkeypatch.setattr(figure, "MAX_FILE_BYTES", size - 5000)
    assert 3 <= len(read_chunk(export_figure("updating", COIN, None, "en", ["a"]))[0]["nodes"][0]["states"]) < 27
    monkeypatch.setattr(figure, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(InputError, match="export_too_large"):
        export_figure("updating", COIN, None, "en", ["a"])


def test_the_command_says_what_the_file_holds_and_leaves_out_other_columns(tmp_path):
    (tmp_path / "class.csv").write_text("name,grade\nAnn Secret,3\nBo Secret,5\n")
    link = "updating?model=gamma-poisson&shape=1&rate=1&column=grade"
    arguments = ["export", link, "--data", "class.csv", "--sliders", "seen", "-o", "figure.html"]
    process = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert "columns of “class.csv”: grade." in process.stderr
    content = read_chunk((tmp_path / "figure.html").read_text("utf-8"))[1]
    assert b"Secret" not in content
    assert f"{compute_numbers(link, 'grade\n3\n5\n')['posterior']['mean']:.2f}".encode() in content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["updating", "--sliders", "z", "-o", "x.html"], "no slider “z”"),
        (["updating?a=0", "-o", "x.html"], "greater than 0"),
        (["updating", "--sliders", "seen", "-o", "absent/x.html"], "cannot be written"),
        (["absent.json", "-o", "x.html"], "absent.json"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, arguments, message):
    process = subprocess.run([*COMMAND, "export", *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert (process.returncode, process.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert message in process.stderr
