"""Naive Bayes as a standalone script."""

import numpy as np

from explorer.data.labels import MISSING_CODE
from explorer.topics.naive_bayes.analysis import NaiveBayesResult
from explorer.topics.naive_bayes.classifier import CONSTANT_SD_FRACTION
from explorer.topics.naive_bayes.config import NaiveBayesConfig
from explorer.topics.shared.decisions.codegen import generate_decision_lines
from explorer.topics.shared.tables.codegen import format_literal, generate_column_lines

# The script repeats each row by its frequency.
_MAX_OBSERVATION_COUNT = 3_000_000

_SUBSTITUTES = f"""
            if train[name].nunique() < 2:
                continue
            # Substitutes for a class whose values are all equal, or that has one value or none.
            count, overall, varies = groups.count(), train[name].std(), groups.nunique() > 1
            scatter = (sd**2 * (count - 1))[varies].sum()
            pooled = np.sqrt(scatter / (count - 1).clip(0).sum()) if varies.any() else overall
            narrow = {CONSTANT_SD_FRACTION} * (sd[varies].min() if varies.any() else overall)
            sd = np.select([varies, count > 1, count == 1], [sd, narrow, pooled], overall)
            mean = mean.fillna(train[name].mean())"""

_CLASSIFY = '''

def classify(train, cases):
    """Return the posterior of each case. Logarithms turn the product into a sum."""
    truth = pd.Categorical(train[label], classes)
    prior = (truth.value_counts() + smoothing) / (len(train) + smoothing * len(classes))
    with np.errstate(divide="ignore"):
        log_prior = np.log(prior.to_numpy())
    logs = np.tile(log_prior, (len(cases), 1))
    for name, copies in features.items():
        if name in continuous:
            groups = train[name].groupby(truth, observed=False)
            mean, sd = groups.mean(), groups.std(){substitutes}
            terms = stats.norm.logpdf(cases[[name]].astype(float), np.array(mean), np.array(sd))
        else:
            counts = pd.crosstab(train[name], train[label]).reindex(columns=classes, fill_value=0) + smoothing
            probabilities = (counts / counts.sum()).fillna(1 / max(len(counts), 1))
            with np.errstate(divide="ignore"):
                terms = np.log(probabilities.reindex(cases[name]).to_numpy(float))
        logs += copies * np.where(np.isnan(terms), 0, terms)  # a missing or unseen value is left out
    logs[np.isneginf(logs).all(axis=1)] = log_prior  # with every class ruled out, only the prior is left
    return special.softmax(logs, axis=1)


posterior = classify(table, pd.DataFrame([query], columns=list(features)))[0]
numbers = {{"n": len(table), "posterior": dict(zip(classes, posterior))}}
'''

_MAP = """
# The map of regions uses only the attributes on its axes.
axes = {names!r}
on_axes = {{name: value for name, value in query.items() if name in axes}}
map_posterior = classify(table, pd.DataFrame([on_axes], columns=list(features)))[0]
numbers["regions"] = {{"posterior": dict(zip(classes, map_posterior))}}
"""

_VALIDATE = """
# Stratified cross-validation: each fold is classified by a fit to the other folds.
truth = pd.Categorical(table[label], classes).codes
order = np.random.default_rng({seed}).permutation(len(table))
folds = np.empty(len(table), int)
folds[order[np.argsort(truth[order], kind="stable")]] = np.arange(len(table)) % {fold_count}
held_out = np.empty((len(table), len(classes)))
for fold in np.unique(folds):
    held_out[folds == fold] = classify(table[folds != fold], table[folds == fold])
decisions = find_decision(held_out @ loss)
numbers["validation"] = {{
    "mean_loss": np.where(decisions < 0, reject, loss[truth, decisions]).mean(),
    "accuracy": np.mean(held_out.argmax(axis=1) == truth),
    "confidence": held_out.max(axis=1).mean(),
}}
"""


def _generate_table_lines(config: NaiveBayesConfig) -> str | None:
    """Return the lines that define the data frame `table`, or None if the data cannot be put in a script."""
    table, training = config.source.table, config.training
    numeric_names = [attribute.name for attribute in config.attributes if not attribute.levels]
    label_names = [training.data.label_name, *(attribute.name for attribute in config.attributes if attribute.levels)]
    numbers = {f"columns[{name!r}]": table.columns[name] for name in numeric_names}
    if training.weights_name:
        numbers["frequencies"] = table.columns[training.weights_name]
    labels = {f"columns[{name!r}]": table.columns[name] for name in label_names}
    if (lines := generate_column_lines(table, numbers=numbers, labels=labels)) is None:
        return None
    lines = "columns = {}\n" + lines.removeprefix("import pandas as pd\n\n") + "table = pd.DataFrame(columns)\n"
    if training.weights_name:
        lines += "table = table.loc[table.index.repeat(np.nan_to_num(frequencies).astype(int))]\n"
    return lines + "table = table.dropna(subset=[label]).reset_index(drop=True)\n"


def generate_script(result: NaiveBayesResult) -> str | None:
    """Return a script that prints the posterior, the risks and the decision, or None if the data are too large."""
    config, settings, data = result.config, result.config.settings, result.config.training.data
    if data.size > _MAX_OBSERVATION_COUNT or (table_lines := _generate_table_lines(config)) is None:
        return None
    query = {
        attribute.name: attribute.levels[int(value)] if attribute.levels else float(value)
        for attribute, value in zip(config.attributes, config.query, strict=True)
        if (value != MISSING_CODE if attribute.levels else not np.isnan(value))
    }
    copies = dict.fromkeys(config.training.names, 1)
    copies[config.training.names[config.duplicated_index]] += int(settings["copies"])
    codes = {note.code for note in result.notes}
    needs_substitutes = result.validation or codes & {"one_value", "no_values", "constant", "never_varies"}
    map_names = [config.training.names[index] for index in config.axes]
    parts = [
        f"""import json

import numpy as np
import pandas as pd
from scipy import special, stats

label = {data.label_name!r}
classes = {list(data.classes)!r}
features = {format_literal(copies)}  # how many times each is counted
continuous = {format_literal([attribute.name for attribute in config.attributes if not attribute.levels])}
query = {format_literal(query)}
smoothing = {float(settings["smoothing"])!r}

""",
        table_lines,
        _CLASSIFY.format(substitutes=_SUBSTITUTES if needs_substitutes else ""),
        generate_decision_lines(config.costs, "classes"),
        _MAP.format(names=map_names) if map_names and not config.holds_others else "",
        _VALIDATE.format(seed=int(settings["seed"]), fold_count=int(settings["folds"])) if result.validation else "",
        "\nprint(json.dumps(numbers))\n",
    ]
    return "".join(parts)
