import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from tests.links import compute_numbers


def test_numbers_and_lists_give_what_report_prints():
    result = explorer.analyze("updating", model="gamma-poisson", shape=10, rate=2, data=[6, 2, 2, 1])
    assert result.to_dict() == compute_numbers("updating?model=gamma-poisson&shape=10&rate=2&data=6,2,2,1")
    assert result.to_dict()["posterior"]["mean"] == 3.5
    assert explorer.analyze(result.to_link("http://127.0.0.1:8501")).to_dict() == result.to_dict()


def test_a_matrix_is_a_list_of_lists():
    result = explorer.analyze("monte-carlo", method="markov", matrix=[[0.9, 0.1], [0.3, 0.7]])
    assert result.to_dict()["stationary"] == pytest.approx([0.75, 0.25])


def test_a_data_frame_and_a_path_agree_and_skip_missing_cells(tmp_path):
    frame, link = pd.DataFrame({"day": [1, 2, 3], "calls": [6, None, 2]}), "updating?model=gamma-poisson&shape=1&rate=1"
    frame.to_csv(tmp_path / "calls.csv", index=False)
    from_frame, from_path = (explorer.analyze(link, table, column="calls") for table in (frame, tmp_path / "calls.csv"))
    assert from_frame.to_dict() == from_path.to_dict()
    assert (from_frame.to_dict()["posterior"]["mean"], from_frame.to_dict()["skipped"]) == (3, 1)


@pytest.mark.parametrize(("language", "message"), [("en", "must be greater than 0"), ("zh", "必须大于 0")])
def test_bad_input_raises_value_error_with_the_pages_message(language, message):
    with pytest.raises(ValueError, match=message):
        explorer.analyze("updating", a=0, lang=language)


def test_arviz_accepts_the_draws():
    from arviz_stats.base import array_stats

    result = explorer.analyze("mcmc", walkers=4, steps=300, burn=100)
    draws = next(iter(result.to_draws().values()))
    assert draws.shape == (4, 200)
    assert array_stats.rhat(draws) == pytest.approx(result.to_dict()["rhat"][0])
    with pytest.raises(ValueError, match="no draws"):
        explorer.analyze("updating").to_draws()


def test_the_api_does_not_import_streamlit():
    script = "import sys, explorer; explorer.analyze('updating'); assert 'streamlit' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_data_frame_with_a_repeated_column_name_is_refused():
    with pytest.raises(ValueError, match="“x” twice"):
        explorer.analyze("updating", pd.DataFrame([[1, 0], [1, 0]], columns=["x", "x"]), column="x")


def test_an_array_without_dimensions_is_a_number():
    assert explorer.analyze("updating", a=np.array(3.0)).keys["a"] == "3"


def test_a_string_of_sliders_is_a_list_of_keys(tmp_path):
    with pytest.raises(ValueError, match="no slider “absent”"):
        explorer.analyze("updating").save_html(tmp_path / "figure.html", "trials,absent")
