import csv
import io
import itertools
import json
import math
from collections import Counter
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, sparse, special, stats

from explorer.core.errors import InputError
from explorer.core.query import split_link
from explorer.i18n.translator import Translator
from explorer.topics.gibbs.changepoint.sampler import ChangepointModel
from explorer.topics.gibbs.config import MODEL
from explorer.topics.gibbs.documents.model import DocumentModel, sum_counts_by_class
from explorer.topics.gibbs.documents.sweeps import relabel_sequentially
from explorer.topics.gibbs.documents.word_counts import count_words
from explorer.topics.report import compute_report
from explorer.views.packing import read_header
from tests.links import compute_numbers, get_refusal
from tests.topics.page_checks import build_link_view, check_script, compute_link_result

CORPUS = """text,label
goal match goal,sport
vote law,politics
team team vote,
bake pie,food
law match,
pie goal goal,
,
pie,
"""
TWO_CHANGES = ",".join(["1"] * 20 + ["8"] * 20 + ["1"] * 20)


def compute_sampling_result(link):
    return compute_link_result(link)[1].sampling


def test_the_exact_changepoint_posterior_matches_quadrature():
    counts, prior = np.array([4, 6, 3, 1, 0, 2]), stats.gamma(2, scale=2)
    rates = np.linspace(0, 40, 4001)

    def integrate_rate(part, power=0):
        densities = stats.poisson.pmf(part[:, None], rates).prod(axis=0) * prior.pdf(rates)
        return integrate.simpson(densities * rates**power, x=rates)

    masses = np.array(
        [[integrate_rate(counts[:k], power) * integrate_rate(counts[k:]) for k in range(1, 6)] for power in (0, 1, 2)]
    )
    mean, square = masses[1:].sum(axis=1) / masses[0].sum()
    report = compute_numbers("gibbs?data=4,6,3,1,0,2&shape=2&rate=0.5&walkers=32")
    for source, tolerance in ((report["exact"], 1e-6), (report, 0.03)):
        assert list(source["switch"].values()) == pytest.approx(masses[0] / masses[0].sum(), abs=tolerance / 2)
        assert source["before"] == pytest.approx({"mean": mean, "sd": math.sqrt(square - mean**2)}, abs=tolerance)


def test_the_coal_mines_changed_in_1891():
    report = compute_numbers("gibbs")
    assert (report["n"], report["verdict"], max(report["switch"], key=report["switch"].get)) == (112, "ok", "41")


def test_jumps_cross_between_two_changes_and_their_lack_is_noticed():
    report = compute_numbers(f"gibbs?data={TWO_CHANGES}&walkers=16")
    assert report["exact"]["switch"]["20"] == pytest.approx(report["exact"]["switch"]["40"])
    assert report["switch"] == pytest.approx(report["exact"]["switch"], abs=0.04)
    assert compute_numbers(f"gibbs?data={TWO_CHANGES}&jumps=off")["verdict"] == "unconverged"


def test_a_long_series_skips_only_switches_with_no_probability():
    rng = np.random.default_rng(1)
    model = ChangepointModel(rng.poisson(np.repeat([5, 6.5, 5.5], 2000)).astype(float), 1, 1)
    for before, after in rng.uniform(4.5, 7, (30, 2, 1, 1)):
        probabilities = special.softmax(model.compute_switch_scores(before, after, model.switches))[0]
        assert probabilities[model.list_candidate_switches(before, after) - 1].sum() == pytest.approx(1, abs=1e-12)
    assert len(model.list_candidate_switches(np.array([[5.0]]), np.array([[6.0]]))) < len(model.switches) / 4


def test_a_short_run_is_not_trusted():
    assert compute_numbers("gibbs?steps=30&burn=0")["verdict"] in ("too-short", "unconverged")
    assert compute_numbers("gibbs?model=documents&steps=4")["verdict"] == "too-short"


def compute_urn_probability(texts, labels, classes, class_prior, word_prior):
    """The joint probability by the Pólya urn, one label and one word at a time."""
    vocabulary, seen, probability = {word for text in texts for word in text.split()}, Counter(), 1.0
    for index, (text, label) in enumerate(zip(texts, labels, strict=True)):
        probability *= (seen[label] + class_prior) / (index + len(classes) * class_prior)
        seen[label] += 1
        for word in text.split():
            probability *= (seen[label, word] + word_prior) / (seen[label, None] + len(vocabulary) * word_prior)
            seen.update([(label, word), (label, None)])
    return probability


@pytest.mark.parametrize("words", ["integrated", "sampled"])
def test_both_document_samplers_match_full_enumeration(words):
    rows = {number: row for number, row in enumerate(list(csv.reader(io.StringIO(CORPUS)))[1:], 1) if any(row)}
    classes, totals = ("sport", "politics", "food"), Counter()
    for labels in itertools.product(*([label] if label else classes for _, label in rows.values())):
        probability = compute_urn_probability([text for text, _ in rows.values()], labels, classes, 0.7, 0.5)
        totals.update(dict.fromkeys([*zip(rows, labels, strict=True), "all"], probability))
    report = compute_numbers(
        f"gibbs?model=documents&words={words}&class_prior=0.7&word_prior=0.5&walkers=64&steps=600", CORPUS
    )
    assert list(report["posterior"]) == ["3", "5", "6", "8"]
    for row, frequencies in report["posterior"].items():
        expected = {label: totals[int(row), label] / totals["all"] for label in classes}
        assert report["exact"][row] == pytest.approx(expected)
        assert frequencies == pytest.approx(expected, abs=0.015)


@given(st.integers(0, 10**6))
def test_deciding_all_documents_at_once_is_the_loop_over_them(seed):
    rng = np.random.default_rng(seed)
    model = DocumentModel(
        sparse.csr_array(np.ones((14, 1), np.int32)), np.array([0, 2] + [-1] * 12, np.int8), 3, 0.1, 1
    )
    labels, scores = rng.integers(3, size=(2, 12), dtype=np.int8), rng.gumbel(size=(2, 3, 12))
    looped = labels.copy()
    for chain, chain_scores in zip(looped, scores, strict=True):
        for document in range(12):
            sizes = np.bincount([0, 2, *np.delete(chain, document)])
            chain[document] = np.argmax(chain_scores[:, document] + np.log(sizes + 0.1))
    assert (relabel_sequentially(model, labels, scores) == looped).all()


@pytest.mark.parametrize("keys", ["words=integrated", "words=sampled", "known=none&classes=3"])
def test_a_replayed_update_has_the_probabilities_that_the_run_drew_with(keys):
    result = compute_sampling_result(f"gibbs?model=documents&steps=500&walkers=2&word_prior=0.3&document=11&{keys}")
    updates = [result.replay_update(step) for step in range(1, 501)]
    labels = result.select_labels(np.arange(1, 501), np.array([-2]), 1)
    assert [update.new_label for update in updates] == labels.ravel().tolist()
    # The mean probability of the drawn label equals the mean sum of squares only if the draws follow them.
    actual = np.mean([update.probabilities[update.new_label] for update in updates])
    assert actual == pytest.approx(np.mean([np.sum(update.probabilities**2) for update in updates]), abs=0.03)


@pytest.mark.parametrize("words", ["integrated", "sampled"])
def test_the_counts_kept_from_sweep_to_sweep_stay_those_of_the_labels(words):
    run = compute_sampling_result(f"gibbs?model=documents&steps=200&walkers=1&word_prior=0.3&words={words}").run
    labels = run.labels[:, 0]
    assert run.log_joint[:, 0] == pytest.approx(run.model.compute_log_joint(labels, run.model.compute_counts(labels)))


def test_label_switching_is_undone():
    raw, matched = (
        compute_numbers(f"gibbs?model=documents&known=none&word_prior=0.5&align={on}") for on in ("off", "on")
    )
    assert [frequencies["A"] for frequencies in raw["exact"].values()] == pytest.approx([0.5] * 12)
    assert [frequencies["A"] > 0.5 for frequencies in matched["posterior"].values()] == [True, False] * 6
    for row, frequencies in matched["posterior"].items():
        assert frequencies == pytest.approx(matched["exact"][row], abs=0.03)
    assert (next(iter(matched["telling_words"]["A"])), matched["verdict"]) in [("goal", "ok"), ("coach", "ok")]


def test_a_few_labels_identify_well_separated_classes():
    file = "text,label\nred red red red,a\nblue blue blue blue,b\n" + "red red red red,\nblue blue blue blue,\n" * 20
    assert compute_numbers("gibbs?model=documents&steps=100&burn=50", file)["posterior"]["3"]["a"] > 0.99


def test_integrating_the_word_probabilities_out_mixes_better():
    links = (f"gibbs?model=documents&word_prior=0.2&steps=400&words={words}" for words in ("integrated", "sampled"))
    integrated, sampled = (compute_sampling_result(link).build_indicator(8).diagnosis.ess_bulk for link in links)
    assert integrated > 2 * sampled


def test_with_every_label_known_only_the_distinctive_words_are_reported():
    report = compute_numbers("gibbs?model=documents&known=all&lang=zh")
    assert (report["posterior"], report["verdict"]) == ({}, "ok")
    assert {"进球", "教练"} <= report["telling_words"]["体育"].keys()


def test_unlabeled_rows_at_the_foot_of_a_file_are_documents_and_not_notes():
    file = (
        "text,label\n" + "the team won,sport\nthe law passed,politics\n" * 60 + "a law was passed,\n" * 3 + "total,\n"
    )
    assert list(compute_numbers("gibbs?model=documents&steps=20", file)["posterior"]) == ["121", "122", "123", "124"]


def test_a_partly_empty_column_is_taken_for_the_labels():
    report = compute_numbers("gibbs?model=documents&steps=20", "id,topic,text\n1,x,a b\n2,y,c d\n3,,a a\n")
    assert {row: list(frequencies) for row, frequencies in report["posterior"].items()} == {"3": ["x", "y"]}


@pytest.mark.parametrize(
    ("texts", "vocabulary"),
    [
        (["Don’t stop, CAFÉ café!"], ["don't", "stop", "café"]),
        (["球队 赢得 世界杯", "议会 投票"], ["球队", "赢得", "世界杯", "议会", "投票"]),
        (["我爱看NBA比赛，好"], ["我爱", "爱看", "nba", "比赛", "好"]),
    ],
)
def test_words_are_found_in_either_language(texts, vocabulary):
    assert list(count_words(texts).vocabulary) == vocabulary


@pytest.mark.parametrize("model", MODEL.options)
def test_a_run_reports_its_progress(model):
    reports = []

    def run_job(job):
        reports.append([])
        return job(reports[-1].append)

    compute_report(*split_link(f"gibbs?model={model}&steps=100&seed=77"), None, run_job)
    assert all(fractions == sorted(fractions) for fractions in reports)
    assert reports[0][0] < 0.3 < 0.9 < reports[0][-1]


def test_many_classes_sum_their_word_counts_without_the_unknown_labels():
    rng = np.random.default_rng(1)
    counts, labels = rng.poisson(2, (400, 400)), rng.integers(-1, 20, (2, 400), dtype=np.int8)
    expected = [[counts[chain == label].sum(axis=0) for label in range(20)] for chain in labels]
    assert np.array_equal(sum_counts_by_class(sparse.csr_array(counts).T, labels, 20), expected)


@pytest.mark.parametrize("keys", ["words=integrated", "words=sampled", "known=none&classes=3&words=sampled"])
def test_the_draws_do_not_depend_on_the_block_size(keys, monkeypatch):
    link = f"gibbs?model=documents&steps=20&walkers=3&word_prior=0.3&{keys}"
    monkeypatch.setattr("explorer.topics.gibbs.documents.analysis.get_or_compute", lambda key, compute: compute())
    monkeypatch.setattr(DocumentModel, "enumeration", None)
    expected = compute_numbers(link)
    monkeypatch.setattr("explorer.topics.gibbs.documents.model._BLOCK_CELL_COUNT", 20)
    monkeypatch.setattr("explorer.topics.gibbs.documents.model._MAX_CACHED_TOKEN_COUNT", 20)
    assert compute_numbers(link) == expected


@pytest.mark.parametrize(
    ("keys", "file"),
    [
        ("steps=200", None),
        (f"data={TWO_CHANGES}&jumps=off&walkers=3&steps=60&shape=2", None),
        ("column=calls&weights=days&steps=50", "calls,days\n4,3\n,1\n6,2\n1,4\n0,2\n"),
        ("model=documents&walkers=2&steps=40", None),
        ("model=documents&walkers=3&steps=40&words=sampled&word_prior=0.4", CORPUS),
        ("model=documents&walkers=2&steps=40&known=none&classes=3&lang=zh", None),
    ],
)
def test_the_script_prints_the_pages_numbers(keys, file):
    assert check_script(f"gibbs?{keys}", file)


@pytest.mark.parametrize(
    ("keys", "file", "expected"),
    [
        ("data=3", None, "from 2"),
        ("data=3,-1,2", None, "-1"),
        ("data=1e12,1e12", None, "add up"),
        ("steps=10&burn=10", None, "burn"),
        ("walkers=64&steps=100000", None, "steps"),
        ("model=documents&column=text", None, "--data"),
        ("model=documents&label=topic", CORPUS, "topic"),
        ("model=documents&label=text", CORPUS, "both name"),
        ("model=documents&known=all", CORPUS, "row 3"),
        ("model=documents&classes=2", CORPUS, "classes"),
        ("model=documents&word_prior=0", CORPUS, "word_prior"),
        ("model=documents", "text,label\na b,x\nb c,\n", "one class"),
        ("model=documents", "text,label\n!!,x\n??,y\n", "no words"),
    ],
)
def test_an_error_names_its_cause(keys, file, expected):
    assert expected in get_refusal(f"gibbs?{keys}", file)


PRIORS = st.sampled_from(["1e-30", "1e-8", "0.5", "1e6", "1e30"])
KEYS = dict.fromkeys(("shape", "rate", "class_prior", "word_prior"), PRIORS) | {
    key: st.sampled_from(options.split())
    for key, options in {
        "data": "0,0 0,0,0,9 1,1e9,1e9 5,5,5", "walkers": "1 2", "burn": "0 1 39", "classes": "2 3 9",
        "document": "1 2", "known": "none all", "words": "sampled", "align": "off", "jumps": "off",
    }.items()
}  # fmt: skip
FILES = st.sampled_from([None, CORPUS, "text,label\na,x\n!,y\n!,\n", "text,label\na,\n"])


@settings(max_examples=settings().max_examples // 2)
@given(st.sampled_from(MODEL.options), st.sampled_from([2, 40]), st.fixed_dictionaries({}, optional=KEYS), FILES)
def test_any_link_gives_numbers_and_a_picture_or_a_message(model, steps, keys, file):
    link, file = "gibbs?" + urlencode({"model": model, "steps": steps, **keys}), file if model == "documents" else None
    try:
        report = compute_numbers(link, file)
    except InputError as error:
        assert Translator("zh").describe_error(error)
        return
    for frequencies in report["posterior"].values() if model == "documents" else [report["switch"]]:
        assert sum(frequencies.values()) == pytest.approx(1)
    player = build_link_view(link, "zh", file).picture
    assert read_header(player.run)["step_count"] == steps
    assert json.dumps(player.annotate(steps), allow_nan=False)
