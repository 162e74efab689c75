import re

import pytest

from explorer.course.glossary import annotate_terms, search_glossary
from tests.client import Client


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("search_text", "term_id"),
    [
        ("burn in", "burn_in"),
        ("BURNIN", "burn_in"),
        ("rhat", "rhat"),
        ("R hat", "rhat"),
        ("收敛", "convergence"),
        ("ess", "ess"),
        ("log odds", "log_odds"),
        ("Bayes theorem", "bayes_rule"),
        ("灵敏度", "sensitivity"),
    ],
)
def test_a_search_ignores_case_spacing_and_language(search_text, term_id, language):
    assert search_glossary(search_text, language)[0].term_id == term_id


def test_a_search_without_a_match_quotes_the_text():
    client = Client("course?view=glossary").change(**{"course:term": "<b>zebra</b>"})
    assert "“<b>zebra</b>”" in client.page.body[-1].text


def test_a_term_is_annotated_once_and_never_inside_a_formula():
    annotated = annotate_terms("$prior$ **mean** Priors, a map, a prior, the posterior predictive", "en", set())
    assert re.findall(r'describedby="term-(\w+)">([^<]+)', annotated) == [
        ("prior", "Priors"),
        ("predictive", "posterior predictive"),
    ]
    assert "最大后验估计 · MAP" in annotate_terms("求最大后验估计", "zh", set())
