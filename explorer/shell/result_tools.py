"""The ways to take a result away: its code, its numbers and its draws."""

from collections.abc import Iterator

from explorer.core.query import build_link
from explorer.data.exports import write_draws_csv, write_summary_csv
from explorer.shell.export_buttons import build_figure_button
from explorer.state.evaluation import Evaluation
from explorer.topics.registry import TOPICS
from explorer.views.elements import Code, Download, Element, Fold, Group, Text


def _build_code(evaluation: Evaluation) -> list[Element]:
    """Return the topic's standalone script, or else the API call that gives the same numbers."""
    if script := evaluation.topic.generate_script(evaluation.result):
        return [Code(script)]
    arguments, notes = repr(build_link(evaluation.topic.slug, evaluation.keys)), []
    if evaluation.table is not None and "table" not in evaluation.keys:
        arguments += ", table=table"
        notes.append(Text(evaluation.translate("shell.code_needs_table"), "aside"))
    return [*notes, Code(f"import explorer\n\nresult = explorer.analyze({arguments})\nprint(result.to_dict())\n")]


def build_result_tools(evaluation: Evaluation) -> list[Element]:
    """Return the code fold and the download buttons for a valid result."""
    topic, result, translate = evaluation.topic, evaluation.result, evaluation.translate
    if evaluation.error or topic.slug not in TOPICS:
        return []

    def write_summary() -> Iterator[bytes]:
        yield write_summary_csv(topic.build_report(result))

    downloads = [
        Download(
            translate("data.save.summary"), f"{topic.slug}-summary.csv", "text/csv", write_summary, name="save-summary"
        )
    ]
    if (draws := topic.get_draws(result)) is not None:
        label, file_name = translate("data.save.draws"), f"{topic.slug}-draws.csv"
        downloads.append(Download(label, file_name, "text/csv", lambda: write_draws_csv(draws), name="save-draws"))
    return [
        Fold(translate("common.show_code"), load=lambda: _build_code(evaluation), name="code", reveals=True),
        Group([*downloads, *build_figure_button(evaluation)], "row", name="downloads", reveals=True),
    ]
