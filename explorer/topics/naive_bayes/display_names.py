"""The words of a table as the page shows them."""

from dataclasses import dataclass

from explorer.i18n.number_format import format_number
from explorer.i18n.translator import Translator
from explorer.topics.naive_bayes.config import NaiveBayesConfig
from explorer.topics.shared.decisions.figures import shorten_label


@dataclass(frozen=True)
class DisplayNames:
    """Gives a table's own words, or an example's in the reader's language."""

    config: NaiveBayesConfig
    translate: Translator

    def translate_word(self, word: str) -> str:
        """Return a name or a value of the table in the reader's language."""
        return self.config.source.chinese_words.get(word, word) if self.translate.language == "zh" else word

    @property
    def classes(self) -> list[str]:
        """The names of the classes."""
        return [self.translate_word(name) for name in self.config.classes]

    def format_attribute(self, index: int, max_length: int = 40) -> str:
        """Return the name of the attribute at `index`."""
        return shorten_label(self.translate_word(self.config.attributes[index].name), max_length)

    def format_level(self, index: int, code: float, max_length: int = 40) -> str:
        """Return the level numbered `code` of the attribute at `index`."""
        return shorten_label(self.translate_word(self.config.attributes[index].levels[int(code)]), max_length)


def format_log_ratio(value: float) -> str:
    """Format a log ratio with its sign."""
    text = f"{value:.2f}".replace("-", "−") if abs(value) < 1000 else format_number(value)
    return f"+{text}" if value > 0 else text
