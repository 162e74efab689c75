"""The document model as a NumPy script that makes the same draws."""

from pprint import pformat

from explorer.topics.gibbs.documents.config import DocumentsConfig
from explorer.topics.gibbs.documents.runner import SWAP_INTERVAL
from explorer.topics.gibbs.documents.word_counts import PATTERNS
from explorer.topics.shared.tables.codegen import generate_column_lines

_SCRIPT = '''import json
import re
import unicodedata

import numpy as np
{alignment_import}from scipy.special import gammaln

{data}class_prior, word_prior = {class_prior!r}, {word_prior!r}
chains, sweeps, burn, seed = {sizes.chain_count}, {sizes.step_count}, {sizes.burn}, {sizes.seed}

pattern = {pattern!r}
tokens = [re.findall(pattern, unicodedata.normalize("NFKC", text).lower().replace("’", "'")) for text in texts]
vocabulary = {{word: index for index, word in enumerate(dict.fromkeys(word for words in tokens for word in words))}}
bags = [np.unique(np.array([vocabulary[word] for word in words], int), return_counts=True) for words in tokens]
unknown, classes = np.flatnonzero(known < 0), len(names)


def count_by_class(labels):
    """Return each class's number of documents, and its count of each word."""
    counts = np.zeros((classes, len(vocabulary)))
    for label, (words, times) in zip(labels, bags):
        counts[label, words] += times
    return np.bincount(labels, minlength=classes), counts


def compute_log_joint(labels):
    """Return log p(labels, words) up to a constant, with the class and word probabilities integrated out."""
    sizes, counts = count_by_class(labels)
    lengths = (counts + word_prior).sum(axis=1)
    return gammaln(sizes + class_prior).sum() + gammaln(counts + word_prior).sum() - gammaln(lengths).sum()


rng = np.random.default_rng([seed, 0])
states = np.tile(known, (chains, 1))
states[:, unknown] = rng.integers(classes, size=(chains, len(unknown)), dtype=np.int8)
history = [states.copy()]
for sweep in range(1, sweeps + 1):
    if sweep % {swap_interval} == 0 and (known >= 0).any():
        # A Metropolis step that exchanges the unlabelled documents of two classes.
        pairs = [rng.permutation(classes)[:2] for _ in states]
        for labels, pair, uniform in zip(states, pairs, rng.random(chains)):
            proposal = np.where((known < 0) & np.isin(labels, pair), pair.sum() - labels, labels)
            if np.log(uniform) < compute_log_joint(proposal) - compute_log_joint(labels):
                labels[:] = proposal
    sweep_rng, tables = np.random.default_rng([seed, sweep]), [count_by_class(labels) for labels in states]
{noise}    for chain, (labels, (sizes, counts)) in enumerate(zip(states, tables)):
        for index, j in enumerate(unknown):
            words, times = bags[j]
            sizes[labels[j]] -= 1  # remove the document's counts
            counts[labels[j], words] -= times
{scores}
            # The argmax of log scores plus Gumbel noise is a draw from the normalised scores.
            labels[j] = np.argmax(np.log(sizes + class_prior) + scores + gumbel[index, chain])
            sizes[labels[j]] += 1  # add them to the drawn class
            counts[labels[j], words] += times
    history.append(states.copy())

draws = np.concatenate(history[burn + 1 :])[:, unknown]
{alignment}frequencies = np.transpose([np.mean(draws == label, axis=0) for label in range(classes)])
print(json.dumps({{"posterior": {{str(rows[j]): dict(zip(names, row)) for j, row in zip(unknown, frequencies)}}}}))
'''
_NOISE = {
    "integrated": "    gumbel = -np.log(sweep_rng.standard_exponential((len(unknown), chains, classes)))\n",
    "sampled": """    gammas = sweep_rng.standard_gamma([counts + word_prior for _, counts in tables]).clip(1e-300)
    log_theta = np.log(gammas / gammas.sum(axis=2, keepdims=True))  # a Dirichlet draw for each class
    gumbel = -np.log(sweep_rng.standard_exponential((chains, classes, len(unknown)))).transpose(2, 0, 1)
""",
}
_SCORES = {
    "integrated": """            shapes = counts[:, words] + word_prior
            lengths = counts.sum(axis=1) + len(vocabulary) * word_prior
            scores = (gammaln(shapes + times) - gammaln(shapes)).sum(axis=1)
            scores -= gammaln(lengths + times.sum()) - gammaln(lengths)""",
    "sampled": "            scores = log_theta[chain][:, words] @ times",
}
_ALIGNMENT = """# Label switching: permute each draw's unidentified classes to match the most probable draw.
free, pivot = np.setdiff1d(range(classes), known), max(np.concatenate(history), key=compute_log_joint)[unknown]
ordered = np.array(sorted(free, key=lambda label: np.argmax(np.append(pivot == label, True))))
weights = 1 + np.random.default_rng(0).random(len(pivot)) / (2 * len(pivot))  # unequal, to break ties
for draw in draws:
    agreement = (draw == free[:, None]) @ np.where(pivot == ordered[:, None], weights, 0).T
    permutation = np.arange(classes)
    permutation[free] = free[linear_sum_assignment(agreement, maximize=True)[1]]
    draw[:] = permutation[draw]
"""


def _format_list(values: list[str] | list[int]) -> str:
    return pformat(values, width=110, compact=True, indent=4).replace("[   ", "[\n    ", 1)


def _generate_corpus_lines(config: DocumentsConfig) -> str | None:
    corpus, rows = config.corpus, config.corpus.rows.tolist()
    if config.table is None:
        text_lines: str | None = f"texts = {_format_list(corpus.texts)}\n"
    else:
        text_lines = generate_column_lines(config.table, texts={"texts": corpus.columns[0]})
    if text_lines is None:
        return None
    is_consecutive = rows[-1] - rows[0] == len(rows) - 1
    return (
        f"{text_lines}rows = {f'range({rows[0]}, {rows[-1] + 1})' if is_consecutive else _format_list(rows)}\n"
        f"names = {config.class_names!r}\n"
        f"known = np.array({_format_list(config.model.labels.tolist())})  # an index into names, or -1\n"
    )


def generate_documents_script(config: DocumentsConfig) -> str | None:
    """Return a script that prints the page's class probabilities, or None if it has none or the texts are too long."""
    if not len(config.model.unlabelled) or (data := _generate_corpus_lines(config)) is None:
        return None
    is_relabeled = config.is_aligned and config.has_label_switching
    return _SCRIPT.format(
        data=data,
        class_prior=float(config.model.class_prior),
        word_prior=float(config.model.word_prior),
        sizes=config.sizes,
        pattern=PATTERNS[config.corpus.word_counts.split],
        swap_interval=SWAP_INTERVAL,
        noise=_NOISE[config.sweep_name],
        scores=_SCORES[config.sweep_name],
        alignment=_ALIGNMENT if is_relabeled else "",
        alignment_import="from scipy.optimize import linear_sum_assignment\n" if is_relabeled else "",
    )
