"""Texts as counts of words. Chinese that is written without spaces is read as overlapping pairs of characters."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.core.errors import InputError

MAX_CHARACTERS = 30_000_000

_HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Python's \w leaves out the combining marks of accents and of Indic and Thai scripts.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0eff"
_LETTER = rf"[\w{_MARKS}]"
_OTHER_WORD = rf"(?:[^\W{_HAN}]|[{_MARKS}])+(?:'[^\W{_HAN}]+)*"
# Each has one group, which is the word.
PATTERNS = {
    "spaces": rf"({_LETTER}+(?:'{_LETTER}+)*)",
    "pairs": rf"(?=({_OTHER_WORD}|[{_HAN}]{{2}}|(?<![{_HAN}])[{_HAN}]))(?:{_OTHER_WORD}|.)",
    "characters": rf"({_OTHER_WORD}|[{_HAN}])",
}


@dataclass(frozen=True, eq=False)
class WordCounts:
    """The count of each word in each text, and the key of PATTERNS that split the texts."""

    counts: sparse.csr_array  # (texts, vocabulary)
    vocabulary: Sequence[str]
    split: str


def _choose_split(texts: Sequence[str]) -> str:
    """Return a key of PATTERNS. Chinese counts as segmented if spaces divide it into runs as short as words."""
    sample = "\n".join(text[:500] for text in texts[:: len(texts) // 500 + 1])
    runs = re.findall(f"[{_HAN}]+", sample)
    if not runs or max(map(len, runs)) <= 2:
        return "spaces"
    is_spaced = len(re.findall(f"[{_HAN}][ /\u3000]+(?=[{_HAN}])", sample)) >= len(runs) / 5
    return "spaces" if is_spaced and np.mean([len(run) for run in runs]) <= 4 else "pairs"


def count_words(texts: Sequence[str], split: str = "auto") -> WordCounts:
    """Return the word counts of `texts`. The vocabulary is in order of first appearance."""
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise InputError("too_much_text", key="column", limit=MAX_CHARACTERS)
    split = _choose_split(texts) if split == "auto" else split
    find_words, indices = re.compile(PATTERNS[split]).findall, defaultdict[str, int](count().__next__)
    codes, starts = array("i"), array("i", [0])
    for text in texts:
        codes.extend(
            map(indices.__getitem__, find_words(unicodedata.normalize("NFKC", text).lower().replace("’", "'")))
        )
        starts.append(len(codes))
    counts = sparse.csr_array((np.ones(len(codes), np.int32), codes, starts), shape=(len(texts), len(indices)))
    counts.sum_duplicates()
    words = list(indices)
    indices.clear()
    # An Arrow array holds a word in a few bytes, where a Python string takes over fifty.
    return WordCounts(counts, pd.array(words, "str"), split)
