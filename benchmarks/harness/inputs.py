"""Each page and its main views at default sizes, and on large seeded simulations."""

import io
import zipfile
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv


@cache
def simulate_survey(row_count: int = 1_000_000) -> pd.DataFrame:
    """Return a table with an id, a measurement, a count, a binary outcome and a group."""
    rng = np.random.default_rng(1)
    height = rng.normal(170, 9, row_count).round(2)
    return pd.DataFrame({
        "id": np.arange(row_count), "height": height, "calls": rng.poisson(4, row_count),
        "passed": np.where(rng.logistic(size=row_count) < (height - 170) / 9, "yes", "no"),
        "arm": rng.choice(["old", "new"], row_count),
    })  # fmt: skip


def simulate_mixed_table(row_count: int = 100_000, features_per_kind: int = 10) -> pd.DataFrame:
    """Return a table of three classes with `features_per_kind` numeric and as many categorical features."""
    rng = np.random.default_rng(1)
    labels = rng.integers(3, size=row_count)
    numbers = {f"number{index}": rng.normal(0.2 * labels).round(4) for index in range(features_per_kind)}
    letters = np.array(list("abcdefgh"))
    words = {f"word{index}": letters[rng.binomial(7, 0.4 + 0.05 * labels)] for index in range(features_per_kind)}
    return pd.DataFrame(numbers | words | {"label": np.array(["x", "y", "z"])[labels]})


def simulate_series(size: int = 20_000) -> pd.DataFrame:
    """Return `size` Poisson counts whose rate changes from 3 to 3.3 after the first third."""
    return pd.DataFrame({"count": np.random.default_rng(1).poisson(np.where(np.arange(size) < size / 3, 3, 3.3))})


def simulate_texts(size: int = 2000, vocabulary_size: int = 3000) -> pd.DataFrame:
    """Return `size` documents from two classes with similar Zipf word frequencies, a tenth of them labelled."""
    rng = np.random.default_rng(1)
    words = np.array(["".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(vocabulary_size)])
    probabilities = rng.gamma(3, size=(2, vocabulary_size)) / np.arange(1, vocabulary_size + 1)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    classes = rng.integers(2, size=size)
    return pd.DataFrame({
        "text": [" ".join(rng.choice(words, 40, p=probabilities[label])) for label in classes],
        "label": np.where(np.arange(size) < size // 10, np.array(["one", "two"])[classes], ""),
    })  # fmt: skip


def write_integer_table(row_count: int, column_count: int, level_count: int = 10, class_count: int = 0) -> bytes:
    """Return CSV with columns c0, c1, … of integers below `level_count`, and `label` if `class_count` is not 0."""
    rng = np.random.default_rng(1)
    columns = {f"c{index}": rng.integers(level_count, size=row_count) for index in range(column_count)}
    if class_count:
        columns["label"] = np.arange(row_count) % class_count
    content = io.BytesIO()
    arrow_csv.write_csv(pa.table(columns), content)
    return content.getvalue()


def write_workbook(row_count: int, column_count: int) -> bytes:
    """Return an .xlsx file with columns c0, c1, … of digits. It repeats two rows, as openpyxl would take minutes."""
    template, content = io.BytesIO(), io.BytesIO()
    pd.DataFrame(columns=[f"c{index}" for index in range(column_count)]).to_excel(template, index=False)
    rows = b"".join(b"<row>" + b"<c><v>%d</v></c>" % digit * column_count + b"</row>" for digit in (1, 2))
    with zipfile.ZipFile(template) as source, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        for name in source.namelist():
            head, tag, tail = source.read(name).partition(b"</sheetData>")
            archive.writestr(name, b"".join([head, rows * (row_count // 2) if tag else b"", tag, tail]))
    return content.getvalue()


def write_documents(size: int, word_count: int, vocabulary_size: int) -> bytes:
    """Return CSV with `size` unlabelled texts, each of `word_count` six-letter words that are equally probable."""
    codes = np.random.default_rng(1).integers(vocabulary_size, size=(size, word_count, 1), dtype=np.int32)
    letters = np.full((size, word_count, 7), ord(" "), np.uint8)
    letters[..., :6] = codes // 26 ** np.arange(6, dtype=np.int32) % 26 + ord("a")
    letters[:, -1, -1] = ord("\n")
    return b"text,label\n" + letters.tobytes().replace(b"\n", b",\n")


def write_chinese_documents(size: int, length: int) -> bytes:
    """Return CSV with `size` unlabelled texts, each of `length` random Chinese characters without spaces."""
    characters = np.random.default_rng(1).integers(0x4E00, 0x4E00 + 3000, (size, length + 2), np.uint16)
    characters[:, -2:] = ord(","), ord("\n")
    return b"text,label\n" + characters.astype("<u2").tobytes().decode("utf-16-le").encode()


class Case(NamedTuple):
    """A link, a description of its `size` (empty at default sizes), and the function that simulates its table."""

    link: str
    size: str = ""
    table: Callable[[], pd.DataFrame] | None = None

    @property
    def title(self) -> str:
        """The case's description in a benchmark table."""
        link = self.link if len(self.link) < 70 else self.link.partition("?")[0]
        return f"`{link}`" + (f", {self.size}" if self.size else "")

    def build_file(self) -> bytes:
        """Return the table as CSV, or no bytes if the case has none."""
        return self.table().to_csv(index=False).encode() if self.table else b""


DEFAULT_CASES = [
    Case(link)
    for link in (
        "home", "distributions", "bayes-rule", "bayes-rule?view=decide", "bayes-rule?view=forms", "updating",
        "updating?model=normal-gamma", "updating?view=groups", "priors", "estimates", "estimates?view=repeat",
        "naive-bayes", "naive-bayes?view=regions", "naive-bayes?view=check", "monte-carlo",
        "monte-carlo?method=rejection", "monte-carlo?method=markov", "landscape", "mcmc", "gibbs",
        "gibbs?model=documents", "model", "course", "course?lesson=updating",
    )
]  # fmt: skip
_MILLION = "a million rows"
_PROBABILITIES = ",".join(f"{probability:.3f}" for probability in np.linspace(0.05, 0.95, 40))
LARGE_CASES = [
    Case("distributions?family=binomial&n=100000&draws=1000", "n = 100,000"),
    Case(f"bayes-rule?likelihood={_PROBABILITIES}", "40 hypotheses"),
    Case("updating?model=normal-gamma&column=height", _MILLION, simulate_survey),
    Case("updating?column=passed&group=arm", _MILLION, simulate_survey),
    Case("priors?model=gamma-poisson&column=calls", _MILLION, simulate_survey),
    Case("estimates?model=normal-mean&column=height", _MILLION, simulate_survey),
    Case("naive-bayes?label=label", "100,000 rows of 20 features", simulate_mixed_table),
    Case("monte-carlo?method=importance&draws=1000000", "a million draws"),
    Case("landscape?target=logistic&column=passed&x=height", _MILLION, simulate_survey),
    Case("mcmc?target=banana&walkers=64&steps=9000", "576,000 draws"),
    Case("gibbs?column=count", "20,000 counts", simulate_series),
    Case("gibbs?model=documents&column=text", "2,000 documents", simulate_texts),
]
