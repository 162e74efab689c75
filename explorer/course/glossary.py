"""The glossary: as a searchable list, and as a tooltip on each term's first use in a step."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from html import escape

from explorer.core.errors import truncate_text
from explorer.core.parameters import LANGUAGE
from explorer.i18n.translator import Translator, load_strings
from explorer.views.elements import Element, Group, Text

# Bold text, formulas, code, links and tags, in which no term is marked.
_LITERAL = r"\*\*.*?\*\*|\$\$.*?\$\$|\$.*?\$|`+.*?`+|\[[^\]]*\]\([^)]*\)|<[a-z/][^>]*>"


def normalize_search_text(text: str) -> str:
    """Return the letters and digits of `text` in lower case, so that "burn in" matches "Burn-in"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


@dataclass(frozen=True)
class GlossaryEntry:
    """A term in the reader's language.

    Attributes:
        names: Its name in each language, the reader's first.
        search_names: Its normalized spellings and aliases in every language.
    """

    term_id: str
    names: Sequence[str]
    meaning: str
    search_names: Sequence[str]


def _list_spellings(term_id: str, language: str, field: str = "name") -> list[str]:
    return [text for text in load_strings(language).get(f"glossary.{term_id}.{field}", "").split("|") if text]


@cache
def load_glossary(language: str) -> dict[str, GlossaryEntry]:
    """Return every entry by its id."""
    languages = sorted(LANGUAGE.options, key=lambda option: option != language)
    matches = (re.fullmatch(r"glossary\.([\w-]+)\.name", key) for key in load_strings(LANGUAGE.default))
    return {
        term_id: GlossaryEntry(
            term_id,
            list(dict.fromkeys(_list_spellings(term_id, option)[0] for option in languages)),
            load_strings(language)[f"glossary.{term_id}.meaning"],
            [
                normalize_search_text(spelling)
                for option in languages
                for field in ("name", "aliases")
                for spelling in _list_spellings(term_id, option, field)
            ],
        )
        for term_id in (match[1] for match in matches if match)
    }


def search_glossary(search_text: str, language: str) -> list[GlossaryEntry]:
    """Return the entries that contain `search_text`: an exact name first, then part of a name, then a meaning."""
    normalized_text = normalize_search_text(search_text)
    entries = [
        entry
        for entry in load_glossary(language).values()
        if any(normalized_text in text for text in (*entry.search_names, normalize_search_text(entry.meaning)))
    ]
    return sorted(
        entries,
        key=lambda entry: (
            normalized_text not in entry.search_names,
            not any(normalized_text in name for name in entry.search_names),
        ),
    )


def build_glossary(search_text: str, translate: Translator) -> Element:
    """Return the list of the entries that match `search_text`."""
    if not (entries := search_glossary(search_text, translate.language)):
        return Text(translate("course.no_term", term=truncate_text(search_text)), "aside")
    items = [
        Group([Text(" · ".join(entry.names), "label"), Text(entry.meaning)], name=f"entry-{entry.term_id}")
        for entry in entries
    ]
    return Group(items, name="glossary", style="glossary")


@cache
def _compile_term_pattern(language: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """Return a pattern whose first group is a term, and the term id of each spelling."""
    # A term may start a sentence, but "map" is not the MAP.
    term_ids = {
        form: term_id
        for term_id in load_glossary(language)
        for spelling in _list_spellings(term_id, language)
        for form in (spelling, spelling[0].upper() + spelling[1:])
    }
    alternatives = (
        rf"(?<![A-Za-z-]){re.escape(form)}s?(?![A-Za-z-])" if form.isascii() else re.escape(form)
        for form in sorted(term_ids, key=len, reverse=True)
    )
    return re.compile(f"{_LITERAL}|({'|'.join(alternatives)})", re.S), term_ids


def annotate_terms(markdown: str, language: str, annotated_ids: set[str]) -> str:
    """Add a tooltip to the first use of each term that is not in `annotated_ids`, and add its id there."""
    pattern, term_ids = _compile_term_pattern(language)

    def annotate_match(match: re.Match[str]) -> str:
        word = match[1] or ""
        if not (term_id := term_ids.get(word) or term_ids.get(word[:-1])) or term_id in annotated_ids:
            return match[0]
        annotated_ids.add(term_id)
        entry = load_glossary(language)[term_id]
        tooltip = f"<b>{escape(' · '.join(entry.names))}</b> {escape(entry.meaning)}"
        return (
            f'<span class="term" tabindex="0" aria-describedby="term-{term_id}">{match[0]}</span>'
            f'<span class="term-meaning" role="tooltip" id="term-{term_id}">{tooltip}</span>'
        )

    return pattern.sub(annotate_match, markdown)
