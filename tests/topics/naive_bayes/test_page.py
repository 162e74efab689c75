"""The naive Bayes page: its figures, controls, presets and script."""

import json
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.execution import run_inline
from explorer.core.query import split_link
from explorer.data.tables import File
from explorer.i18n.translator import Translator
from explorer.topics.naive_bayes.analysis import compute_map_posterior
from explorer.topics.naive_bayes.config import VIEW
from explorer.topics.naive_bayes.controls import NEEDS_TABLE_STYLE
from explorer.topics.naive_bayes.topic import TOPIC
from explorer.topics.shared.tables.link_keys import load_table
from explorer.views.controls import Button, CellGrid, Control, Slider, Toggle
from explorer.views.elements import iterate_elements
from explorer.views.packing import pack_figure, pack_sweep
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view

PRESETS = {preset.name: dict(preset.keys) for preset in TOPIC.presets}
NUMBERS, WORDS = st.sampled_from(["", "0", "1", "2", "-1e30", "1e-30"]), st.sampled_from(["", "p", "q", "{r}"])


def write_link(keys):
    return f"naive-bayes?{urlencode(keys)}"


def compute_result(link, text=None):
    query = split_link(link)[1]
    with suppress_float_warnings():
        config = TOPIC.parse_config(query, load_table(query, File("table.csv", text.encode()) if text else None))
        return TOPIC.compute_result(config, run_inline)


def test_the_zero_count_preset_rules_out_the_class_that_the_other_attributes_favor():
    result = compute_numbers(write_link(PRESETS["veto"]))
    assert (result["posterior"]["good"], result["likelihood"]["knock"]["good"]) == (0, 0)
    assert result["log_odds"]["of"] == "good"
    assert sum(ratio for name, ratio in result["log_odds"]["pulls"].items() if name != "knock") > 2
    assert compute_numbers(write_link(PRESETS["veto"] | {"smoothing": "1"}))["decision"] == "good"


def test_the_costly_preset_shrinks_a_region_and_opens_a_band_of_abstaining():
    def count_decisions(keys):
        config = compute_result(write_link(keys)).config
        points = [grid.ravel() for grid in np.meshgrid(np.linspace(0, 8, 80), np.linspace(0, 3, 80))]
        with suppress_float_warnings():
            decisions = config.costs.matrix.decide(compute_map_posterior(config, config.values, points))
        return dict(zip(["abstain", *config.classes], np.bincount(decisions + 1), strict=True))

    costly, plain = count_decisions(PRESETS["costly"]), count_decisions({"view": "regions", "example": "iris"})
    assert count_decisions(PRESETS["costly"] | {"reject": ""})["versicolor"] < 0.9 * plain["versicolor"]
    assert costly["abstain"] > 100 > plain["abstain"]
    assert compute_numbers(write_link(PRESETS["costly"]))["regions"]["decision"] is None


def test_the_copies_preset_is_more_confident_but_no_more_accurate():
    copied, plain = (compute_numbers(write_link(PRESETS["copies"] | {"copies": count})) for count in "50")
    assert copied["features"][0] == "temperature"
    assert copied["validation"]["confidence"] > plain["validation"]["confidence"] + 0.1
    assert copied["validation"]["accuracy"] <= plain["validation"]["accuracy"]
    assert max(abs(row["confidence"] - row["accuracy"]) for row in plain["validation"]["calibration"]) < 0.05


@pytest.mark.parametrize("view", VIEW.options)
def test_every_panel_has_a_title_and_every_decision_its_loss_matrix(view):
    client = Client(f"naive-bayes?view={view}")
    assert all(panel.title for panel in client.get_element("figure").figure.panels)
    assert (client.get_element("loss_cells") is None) == (view == "smoothing")
    assert client.get_element("ignored-keys") is None


def test_the_hidden_figure_does_not_depend_on_the_sum_of_the_log_ratios():
    figure = Client("naive-bayes").get_element("figure").figure.build_neutral()
    with suppress_float_warnings():
        arrows = [mark for mark in figure.draw(figure.values).marks if mark.shape == "arrow" and not mark.is_revealing]
    assert figure.panels[0].x[0] == -figure.panels[0].x[1]
    assert {start for mark in arrows for start in mark.x[0, ::3] if not np.isnan(start)} == {0}


def test_controls_rewrite_the_query_and_the_losses():
    client = Client("naive-bayes").change(query_1="").change(query_8="0.2").change(loss_2_1="5")
    assert client.keys["query"] == "?,curled,muffled,clear,hollow,hard,0.697,0.2"
    assert (client.keys["loss"], client.keys["classes"]) == ("0,1;5,0", "bad,good")
    assert client.change(query_8="sweet").get_element("query_8").error
    assert client.keys["query"].endswith("0.2")
    assert client.change(features="sugar,stem").keys["query"] == "curled,0.2"


def test_each_example_keeps_its_own_settings():
    client = Client("naive-bayes").change(loss_1_2="4")
    keys = client.keys
    client.change(example="iris").change(view="regions").change(point="5,1.25")
    assert (client.errors, client.keys["query"]) == ([], "6,2.9,5,1.25")
    assert client.change(source="file").change(source="example").keys["query"] == "6,2.9,5,1.25"
    assert client.change(view="working").change(example="watermelon").keys == keys


@pytest.mark.parametrize("view", VIEW.options)
def test_every_control_of_a_stand_in_example_is_marked_for_hiding(view):
    client = Client(f"naive-bayes?view={view}").change(source="file")
    marked = [element for element in client.page.iterate() if NEEDS_TABLE_STYLE in element.style.split()]
    hidden_ids = set(map(id, iterate_elements(marked)))
    keys = {control.key for control in client.list_elements(Control) if id(control) not in hidden_ids}
    assert keys == {"lang", "lecture:mode", "view", "source", "example", "table:upload"}


def test_a_table_without_attributes_is_refused_in_the_table_panel():
    client = Client("naive-bayes?source=file").upload("kinds.csv", b"kind\na\nb\n")
    assert "needs a column of attributes" in client.get_element("table-error").text


def test_a_row_of_an_uploaded_table_is_offered_as_the_query_only_if_the_link_holds_the_table():
    client = Client("naive-bayes?source=file").upload("pay.csv", b"pay,kind\n410,a\n455,a\n630,b\n710,b\n")
    assert "Classify a random row" not in [button.label for button in client.list_elements(Button)]
    (switch,) = (one for one in client.list_elements(Toggle) if one.label == "Put the data in the link")
    assert client.change(**{switch.key: "on"}).press("Classify a random row").keys["query"] in "410 455 630 710"


def test_a_typed_table_whose_header_is_renamed_first():
    client = Client("naive-bayes?source=file").press("Type a table")
    for row, cells in enumerate([("sky", "play"), ("sun", "yes"), ("rain", "no"), ("sun", "yes")]):
        for column, text in enumerate(cells):
            client.change(**{f"{client.list_elements(CellGrid)[0].key}:{row}:{column}": text})
    assert (client.errors, client.keys["label"]) == ([], "play")


def test_the_buttons_find_a_zero_count_and_take_a_training_row():
    client = Client("naive-bayes?view=smoothing").press("Show me a zero count")
    assert compute_numbers(client.link)["posterior"]["good"] == 0
    assert compute_numbers(client.press("Classify a random row").link)["notes"] == []


@settings(max_examples=25)
@given(
    st.lists(st.tuples(NUMBERS, WORDS, st.sampled_from("abc")), min_size=2, max_size=7),
    st.tuples(NUMBERS, WORDS),
    st.sampled_from(VIEW.options),
    st.sampled_from(["", "smoothing=0", "smoothing=1e12", "copies=9&smoothing=0", "reject=0", "y=size", "x=size"]),
)
def test_any_table_gives_a_figure_or_a_message(rows, query, view, keys):
    text, translate = "size,word,kind\n" + "\n".join(map(",".join, rows)), Translator("zh")
    try:
        result = compute_result(f"?label=kind&view={view}&{keys}&{urlencode({'query': ','.join(query)})}", text)
    except InputError as error:
        assert translate.describe_error(error)
        return
    assert result.posterior.sum() == pytest.approx(1)
    with suppress_float_warnings():
        page = TOPIC.build_view(result, translate)
        figure = page.picture.figure
        assert pack_figure(figure)
        for slider in page.iterate():
            if isinstance(slider, Slider) and slider.key in figure.values:
                assert pack_sweep(figure, slider.key, {slider.key: np.array([[0.0], [1.0], [2.0]])})


def simulate_state(seed):
    """Return a link and a table with missing cells, small classes, mixed spellings and typographic minus signs."""
    rng = np.random.default_rng(seed)
    row_count = 900 if seed % 6 == 0 else rng.integers(6, 30)
    kinds = ["a", "it's", *rng.choice(["a", "it's", "c", ""], row_count, p=[0.45, 0.4, 0.1, 0.05])]
    sizes = [f"{value:.1f}".replace("-", "−") if rng.random() < 0.9 else "NA" for value in rng.normal(0, 2, len(kinds))]
    colours = rng.choice(["red", "RED", "blue", "3", "3.0", ""], len(kinds))
    rows = zip(sizes, colours, kinds, rng.integers(1, 4, len(kinds)), strict=True)
    text = "size,colour,kind,times\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    class_count = len(set(kinds) - {""})
    losses = rng.integers(1, 6, (class_count, class_count)) * (1 - np.eye(class_count, dtype=int))
    keys = {
        "label": "kind",
        "features": "size,colour",
        "query": f"{rng.choice(['0.5', '-3', '?'])},{rng.choice(['red', '3', 'pink'])}",
        "view": VIEW.options[seed % 4],
        "smoothing": rng.choice(["0.5", "1", "3"]),
        "copies": rng.choice(["0", "2"]),
        "loss": ";".join(",".join(map(str, row)) for row in losses),
        "reject": rng.choice(["", "0.7"]),
        "weights": rng.choice(["", "times"]),
    }
    return write_link(keys | ({"folds": 3} if keys["view"] == "check" else {})), text


@pytest.mark.parametrize(
    ("link", "text"),
    [*((write_link(keys), None) for keys in PRESETS.values()), *map(simulate_state, range(12))],
    ids=range(15),
)
def test_the_script_prints_the_numbers_of_the_report(link, text, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(text or "", "utf-8")
    exec(TOPIC.generate_script(compute_result(link, text)), {})
    printed, report = json.loads(capsys.readouterr().out), compute_numbers(link, text)
    assert {"n", "posterior", "risk", "decision"} <= printed.keys()
    if regions := printed.pop("regions", None):
        assert regions["posterior"] == pytest.approx(report["regions"]["posterior"])
    for key, value in printed.items():
        assert value == pytest.approx(
            {name: report[key][name] for name in value} if isinstance(value, dict) else report[key]
        )


def test_the_classes_are_named_while_the_regions_are_hidden():
    figure = build_link_view("naive-bayes?view=regions&example=iris").picture.figure.build_neutral()
    texts = [mark.text for mark in figure.draw(figure.values).marks if mark.text and not mark.is_revealing]
    assert texts == [["Query"], ["setosa"], ["versicolor"], ["virginica"]]


def test_no_class_name_labels_a_query_that_equals_an_observation():
    figure = build_link_view("naive-bayes?view=regions").picture.figure.build_neutral()
    query, *classes = (mark for mark in figure.draw(figure.values).marks if mark.text and not mark.is_revealing)
    assert min(np.hypot(mark.x - query.x, mark.y - query.y) for mark in classes) > 0.2
