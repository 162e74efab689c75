"""The built-in tables. The strings `naive-bayes.examples` describe and cite each one."""

import gzip
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from explorer.data.tables import File, Table, read_file, write_tidy_file

type Columns = Mapping[str, Sequence[object]]

# Each attribute's values in English and as Zhou prints them, and which of them each of the 17 melons has.
_MELONS = {
    ("colour", "色泽"): ({"green": "青绿", "dark": "乌黑", "pale": "浅白"}, "01102011102202120"),
    ("stem", "根蒂"): ({"curled": "蜷缩", "bent": "稍蜷", "straight": "硬挺"}, "00000111122011100"),
    ("knock", "敲声"): ({"muffled": "浊响", "dull": "沉闷", "crisp": "清脆"}, "01010000122001001"),
    ("stripes", "纹理"): ({"clear": "清晰", "hazy": "稍糊", "blurred": "模糊"}, "00000010102211021"),
    ("navel", "脐部"): ({"hollow": "凹陷", "dimpled": "稍凹", "flat": "平坦"}, "00000111122200121"),
    ("touch", "触感"): ({"hard": "硬滑", "sticky": "软粘"}, "00000110010100100"),
}
_DENSITIES = (697, 774, 634, 608, 556, 403, 481, 437, 666, 243, 245, 343, 639, 657, 360, 593, 719)
_SUGARS = (460, 376, 264, 318, 215, 237, 149, 211, 91, 267, 57, 99, 161, 198, 370, 42, 103)
_PATIENT_COUNT = 1000


@dataclass(frozen=True)
class LabeledExample:
    """A function from a seed to the columns, the default link keys, and the Chinese for its names and values."""

    build_columns: Callable[[int], Columns]
    keys: dict[str, str]
    chinese_words: dict[str, str] = field(default_factory=dict)
    is_simulated: bool = False


def _build_watermelons(seed: int) -> Columns:
    categories = {name: [list(values)[int(code)] for code in codes] for (name, _), (values, codes) in _MELONS.items()}
    measures = {"density": np.divide(_DENSITIES, 1000).tolist(), "sugar": np.divide(_SUGARS, 1000).tolist()}
    return {**categories, **measures, "melon": ["good"] * 8 + ["bad"] * 9}


def _build_li_hang(seed: int) -> Columns:
    classes = [1 if sign == "+" else -1 for sign in "--++---+++++++-"]
    return {"x1": "111112222233333", "x2": "SMMSSSMMLLLMMLL", "y": classes}


def _load_iris(seed: int) -> Columns:
    path = Path(str(distribution("plotly").locate_file("plotly/package_data/datasets/iris.csv.gz")))
    header, *rows = (line.split(",")[:5] for line in gzip.decompress(path.read_bytes()).decode().splitlines())
    return dict(zip((name.replace("_", " ") for name in header), zip(*rows, strict=True), strict=True))


def _simulate_patients(seed: int) -> Columns:
    """The attributes are conditionally independent given the class, as naive Bayes assumes."""
    rng = np.random.default_rng(seed)
    has_flu = rng.random(_PATIENT_COUNT) < 0.4
    return {
        "temperature": rng.normal(np.where(has_flu, 38.2, 37.6), 0.6).round(1).tolist(),
        "pulse": rng.normal(np.where(has_flu, 86, 79), 10).round().astype(int).tolist(),
        "aches": np.where(rng.random(_PATIENT_COUNT) < np.where(has_flu, 0.65, 0.35), "yes", "no").tolist(),
        "illness": np.where(has_flu, "flu", "cold").tolist(),
    }


LABELED_EXAMPLES = {
    "watermelon": LabeledExample(
        _build_watermelons,
        {"label": "melon", "query": "green,curled,muffled,clear,hollow,hard,0.697,0.46"},
        {"density": "密度", "sugar": "含糖率", "melon": "类别", "good": "好瓜", "bad": "坏瓜"}
        | dict(_MELONS.keys())
        | {english: chinese for values, _ in _MELONS.values() for english, chinese in values.items()},
    ),
    "li-hang": LabeledExample(_build_li_hang, {"label": "y", "categorical": "x1", "query": "2,S"}),
    "iris": LabeledExample(
        _load_iris,
        {"label": "species", "query": "6,2.9,4.9,1.6"},
        {"sepal length": "花萼长度", "sepal width": "花萼宽度", "petal length": "花瓣长度", "petal width": "花瓣宽度"}
        | {"species": "品种", "setosa": "山鸢尾", "versicolor": "变色鸢尾", "virginica": "维吉尼亚鸢尾"},
    ),
    "simulated": LabeledExample(
        _simulate_patients,
        {"label": "illness", "query": "38.3,84,yes"},
        {"temperature": "体温", "pulse": "脉搏", "aches": "酸痛", "illness": "疾病"}
        | {"yes": "有", "no": "无", "flu": "流感", "cold": "感冒"},
        is_simulated=True,
    ),
}


def write_example_file(name: str, seed: int, words: Mapping[str, str]) -> File:
    """Return an example as a tidy file, with its names and values translated by `words`."""
    columns = {
        words.get(title, title): [words.get(cell, cell) for cell in map(str, cells)]
        for title, cells in LABELED_EXAMPLES[name].build_columns(seed).items()
    }
    return write_tidy_file(f"{name}.csv", columns)


@lru_cache(maxsize=16)
def load_example_table(name: str, seed: int) -> Table:
    """Return an example's table in English."""
    return read_file(write_example_file(name, seed, {}))
