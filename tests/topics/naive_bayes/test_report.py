import pickle
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from explorer.core.query import split_link
from explorer.stats.hypotheses import normalize_log_kernel
from explorer.topics.naive_bayes import analysis, cross_validation
from explorer.topics.naive_bayes.classifier import Attribute, Classifier
from explorer.topics.naive_bayes.cross_validation import assign_stratified_folds
from explorer.topics.report import compute_report
from tests.links import compute_numbers, get_refusal

SIZES = "size,colour,kind\n1,red,a\n2,red,a\n4,blue,a\n5,blue,b\n7,blue,b\n9,green,b\n"


def compute_probability(keys, text, name="a"):
    return compute_numbers(f"naive-bayes?label=kind&{keys}", text)["posterior"][name]


def list_note_codes(keys, text):
    return [note["code"] for note in compute_numbers(f"naive-bayes?label=kind&{keys}", text)["notes"]]


def simulate_rows(rows=300):
    rng = np.random.default_rng(3)
    labels = rng.integers(3, size=rows)
    codes = rng.binomial(3, 0.3 + 0.2 * labels[:, None], (rows, 2))
    return labels, codes, rng.normal(labels[:, None], [1, 2], (rows, 2))


def fit_reference(labels, codes, measures, smoothing):
    """scikit-learn, given the two conventions in which it differs: a smoothed class prior, and n − 1."""
    sizes = np.bincount(labels)
    prior = (sizes + smoothing) / (sizes + smoothing).sum()
    counted = CategoricalNB(alpha=smoothing, class_prior=prior).fit(codes, labels)
    normal = GaussianNB(var_smoothing=0, priors=np.full(3, 1 / 3)).fit(measures, labels)
    normal.var_ *= (sizes / (sizes - 1))[:, None]
    return lambda codes, measures: special.softmax(
        counted.predict_joint_log_proba(codes) + normal.predict_joint_log_proba(measures), axis=1
    )


@pytest.mark.parametrize("smoothing", [0.2, 1, 7])
def test_mixed_attributes_match_scikit_learn(smoothing):
    labels, codes, measures = simulate_rows()
    attributes = [Attribute("", column, tuple("0123")) for column in codes.T] + [Attribute("", x) for x in measures.T]
    logs = Classifier.fit(attributes, labels, 3).compute_log_kernel([*codes.T, *measures.T], smoothing)
    assert (
        pytest.approx(fit_reference(labels, codes, measures, smoothing)(codes, measures))
        == normalize_log_kernel(logs)[0].T
    )


def test_cross_validation_matches_scikit_learn():
    labels, codes, measures = simulate_rows()
    text = "c,d,x,y,kind\n" + "\n".join(
        ",".join(map(str, row)) for row in zip(*codes.T, *measures.T, labels, strict=True)
    )
    posterior, fold = np.empty((len(labels), 3)), assign_stratified_folds(labels, 5, 1)
    for train, test in PredefinedSplit(fold).split():
        posterior[test] = fit_reference(labels[train], codes[train], measures[train], 1)(codes[test], measures[test])
    assert np.ptp([np.bincount(labels[fold == index]) for index in range(5)], axis=0).max() <= 1
    loss = np.array([[0, 1, 4], [1, 0, 1], [2, 1, 0]])
    decisions = np.where((posterior @ loss).min(axis=1) > 0.4, 3, (posterior @ loss).argmin(axis=1))
    link = "naive-bayes?label=kind&categorical=c,d&folds=5&loss=0,1,4;1,0,1;2,1,0&reject=0.4"
    result, counts = compute_numbers(link, text)["validation"], metrics.confusion_matrix(labels, decisions)
    assert (result["confusion"], result["abstained"]) == (counts[:3, :3].tolist(), counts[:3, 3].tolist())
    assert result["mean_loss"] == pytest.approx(np.c_[loss, [0.4] * 3][labels, decisions].mean())
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(labels, posterior.argmax(axis=1)))
    assert result["brier"] == pytest.approx(metrics.brier_score_loss(labels, posterior))
    is_top = posterior.max(axis=1) >= 0.9
    assert result["calibration"][-1]["accuracy"] == pytest.approx(np.mean((posterior.argmax(axis=1) == labels)[is_top]))


def test_li_hangs_examples():
    assert compute_numbers("naive-bayes?example=li-hang&smoothing=0")["posterior"]["-1"] == pytest.approx(3 / 4)
    assert compute_numbers("naive-bayes?example=li-hang")["posterior"]["-1"] == pytest.approx(28 / 43)


def test_zhous_melon_in_either_language():
    result = compute_numbers("naive-bayes?smoothing=0&query=青绿,蜷缩,浊响,清晰,凹陷,硬滑,0.697,0.46")
    assert result == compute_numbers("naive-bayes?smoothing=0")
    assert result["likelihood"]["density"] == pytest.approx({"good": 1.959, "bad": 1.203}, abs=1e-3)
    odds = result["log_odds"]
    assert special.expit(odds["prior"] + sum(odds["pulls"].values())) == pytest.approx(result["posterior"]["good"])


def test_a_zero_count_rules_out_a_class_unless_smoothed():
    link = "naive-bayes?query=green,curled,crisp,clear,hollow,hard,0.6,0.2"
    assert compute_numbers(f"{link}&smoothing=0")["posterior"]["good"] == 0
    assert compute_numbers(link)["decision"] == "good"


def test_classes_give_the_order_of_the_loss_matrix():
    first, second = (
        compute_numbers(f"naive-bayes?example=li-hang&smoothing=0&{keys}")
        for keys in ("classes=-1,1&loss=0,1;5,0", "classes=1,-1&loss=0,5;1,0")
    )
    assert first["risk"] == pytest.approx({"-1": 1.25, "1": 0.75}) == second["risk"]
    assert first["decision"] == second["decision"] == "1"


def test_copies_equal_a_repeated_column_and_make_it_overconfident():
    rows = [line.split(",") for line in SIZES.splitlines()[1:]]
    twice = "size,again,colour,kind\n" + "\n".join(",".join([row[0], *row]) for row in rows)
    assert compute_probability("query=4,red&copies=1", SIZES) == pytest.approx(
        compute_probability("query=4,4,red", twice)
    )
    plain, copied = (
        compute_numbers(f"naive-bayes?example=simulated&view=check&copies={n}")["validation"] for n in (0, 5)
    )
    assert abs(plain["confidence"] - plain["accuracy"]) < 0.03
    assert copied["confidence"] - copied["accuracy"] > 0.15


def test_the_map_uses_its_two_attributes_or_all():
    link = "naive-bayes?example=iris&view=regions&x=sepal width&y=petal width"
    two = compute_numbers("naive-bayes?example=iris&features=sepal width,petal width")
    assert compute_numbers(link)["regions"]["posterior"] == pytest.approx(two["posterior"])
    held = compute_numbers(f"{link}&others=query")
    assert held["regions"]["posterior"] == pytest.approx(held["posterior"])


def test_a_missing_cell_leaves_out_only_its_attribute():
    text = SIZES + "NA,red,a\n3,,a\n6,violet,\n"
    a = 6 / 10 * 4 / 7 * stats.norm.pdf(4, 2.5, np.std([1, 2, 4, 3], ddof=1))
    b = 4 / 10 * 1 / 6 * stats.norm.pdf(4, 7, 2)
    result = compute_numbers("naive-bayes?label=kind&query=4,red", text)
    assert (result["n"], result["skipped"], result["posterior"]["a"]) == (8, 1, pytest.approx(a / (a + b)))
    assert "unseen" in list_note_codes("query=4,violet", text)


def test_an_unseen_or_unknown_value_is_left_out():
    alone = compute_probability("features=size&query=4", SIZES)
    assert compute_probability("query=4,pink", SIZES) == compute_probability("query=4,", SIZES) == alone
    assert (list_note_codes("query=4,pink", SIZES), list_note_codes("query=4,", SIZES)) == (["unseen"], ["unknown"])


@settings(max_examples=20)
@given(st.integers(-25, 25), st.integers(-1000, 1000), st.sampled_from([(1, 2, 4), (3, 3, 3), (3,)]))
def test_units_do_not_matter(power, shift, first_class):
    def compute_in_units(scale, offset):
        rows = [(value, "a") for value in first_class] + [(2, "b"), (5, "b"), (9, "b")]
        text = "size,kind\n" + "".join(f"{(value + offset) * scale:.15e},{kind}\n" for value, kind in rows)
        return compute_probability(urlencode({"query": (3.05 + offset) * scale}), text)

    assert compute_in_units(10.0**power, shift) == pytest.approx(compute_in_units(1, 0), rel=1e-6)


def test_a_feature_constant_in_a_class():
    text = "size,kind\n0.1,a\n0.1,a\n0.1,a\n-1,b\n0.2,b\n2,b\n"
    assert compute_probability("query=0.1", text) > 0.98
    assert compute_probability("query=0.5", text) < 1e-9
    assert list_note_codes("query=0.1", text) == ["constant"]


def test_a_feature_that_never_varies_says_nothing():
    assert compute_probability("query=9", "size,kind\n2,a\n2,a\n2,b\n") == pytest.approx(3 / 5)


def test_a_class_with_one_row_uses_the_pooled_sd():
    a, b = 2 * stats.norm.pdf(3, 1, 2), 4 * stats.norm.pdf(3, 7, 2)
    assert compute_probability("query=3", "size,kind\n1,a\n5,b\n7,b\n9,b\n") == pytest.approx(a / (a + b))


@pytest.mark.parametrize("name", ["id", "编号", "PassengerId", "row_id"])
def test_an_id_column_is_left_out_unless_it_is_asked_for(name):
    text = "".join(f"{row or name},{line}\n" for row, line in enumerate(SIZES.splitlines()))
    assert (
        compute_probability("query=4,red", text)
        == compute_probability("query=6,4,red", text)
        == compute_probability("query=4,red", SIZES)
    )
    assert list_note_codes("query=4,red", text) == ["id"]
    assert list_note_codes(f"features={name}&query=1", text) == ["id_kept"]


def test_a_short_run_of_whole_numbers_is_no_id():
    assert compute_probability("query=2", "size,kind\n1,a\n2,a\n3,a\n4,b\n5,b\n6,b\n") == pytest.approx(
        special.expit(4.5)
    )


def test_signs_capitals_and_commas_are_kept():
    text = 'type,kind\nAA,+\nAA,+\naa,-\n"A, a",-\n'
    assert compute_probability("query=AA", text, "+") == pytest.approx(3 / 4)
    assert compute_probability('query="A, a"', text, "+") == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("keys", "text", "cause"),
    [
        ("query=1", "size,kind\n1,a\n2,a\n", "only one class"),
        ("query=red,x&smoothing=0", "c,d,kind\nred,y,a\nred,y,a\nblue,x,b\n", "Raise smoothing"),
        ("query=1", SIZES, "query needs 2 values"),
        ("query=big,red", SIZES, "query (size)"),
        ("features=size,kind", SIZES, "is the label"),
        ("features=size,size", SIZES, "twice"),
        ("features=weight", SIZES, "no column “weight”"),
        ("classes=a,c", SIZES, "“c”"),
        ("classes=a", SIZES, "each class once"),
        ("smoothing=-1", SIZES, "smoothing"),
        ("query=1", "size,kind\n1.5,a\n2.5,a\n2o,b\n4.5,b\n", "Row 4 of the column “size”"),
        ("", "id,kind\n1,a\n2,a\n3,b\n", "only id columns"),
        ("", "size,kind\n" + "".join(f"1,k{row}\n" for row in range(101)), "100 classes"),
        ("", None, "--data"),
    ],
)
def test_bad_input_is_named(keys, text, cause):
    assert cause in get_refusal(f"naive-bayes?label=kind&{keys}", text)


def test_the_penguins(real_files):
    link = "naive-bayes?label=species&features=bill_length_mm,sex,island&query=45,female,Dream"
    result = compute_numbers(link, (real_files / "penguins.csv").read_bytes())
    assert (result["n"], result["posterior"]["Chinstrap"]) == (344, pytest.approx(0.8651202035))


FREQUENCIES = "size,colour,kind,times\n1,red,a,3\n2,blue,a,2\n9,red,a,0\n5,blue,b,4\n,red,b,2\n7,red,c,1\n8,red,b,NA\n"


@pytest.mark.parametrize("keys", ["query=4,red", "query=4,red,?", "query=5,blue&view=check&folds=3"])
def test_frequencies_equal_repeated_rows(keys):
    header, *rows = (line.rpartition(",") for line in FREQUENCIES.splitlines()[:-1])
    repeated = header[0] + "\n" + "".join(f"{cells}\n" * int(count) for cells, _, count in rows)
    weighted = compute_numbers(f"naive-bayes?label=kind&weights=times&{keys}", FREQUENCIES)
    expected = compute_numbers(f"naive-bayes?label=kind&{keys.removesuffix(',?')}", repeated)
    assert (weighted["n"], weighted["skipped"], weighted["features"]) == (12, 1, ["size", "colour"])
    assert weighted["posterior"] == pytest.approx(expected["posterior"])
    assert weighted.get("validation", {}).get("brier") == pytest.approx(expected.get("validation", {}).get("brier"))


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "name", "E-mail"])
def test_row_names_and_personal_columns_are_not_attributes(header):
    text = "".join(f"{f'r{row * 7}' if row else header},{line}\n" for row, line in enumerate(SIZES.splitlines()))
    assert compute_numbers("naive-bayes?label=kind", text)["features"] == ["size", "colour"]


def test_validation_in_blocks_equals_validation_at_once(monkeypatch):
    link = "naive-bayes?example=simulated&seed=5&view=check&copies=2&reject=0.3&loss=0,1;3,0"
    expected, fractions = compute_numbers(link)["validation"], []
    for module in (analysis, cross_validation):
        monkeypatch.setattr(module, "BLOCK_SIZE", 64)
    monkeypatch.setattr(analysis, "_MAX_INLINE_COST", 0)

    def run_pickled(job):
        return pickle.loads(pickle.dumps(job))(fractions.append)

    result = compute_report(*split_link(link), executor=run_pickled)["validation"]
    assert result.pop("calibration") == [pytest.approx(row) for row in expected.pop("calibration")]
    assert result.pop("confusion") == expected.pop("confusion")
    assert result == {name: pytest.approx(value) for name, value in expected.items()}
    assert len(fractions) > 30
    assert fractions[-1] == 1
