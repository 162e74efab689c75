"""`report`, as the tests call it."""

import json

import pytest

from explorer.core.errors import InputError
from explorer.core.query import split_link
from explorer.data.tables import File
from explorer.i18n.translator import Translator
from explorer.topics.report import compute_report


def compute_numbers(link, file=None):
    content = file.encode() if isinstance(file, str) else file
    result = compute_report(*split_link(link), None if file is None else File("table.csv", content))
    return json.loads(json.dumps(result, allow_nan=False))


def get_refusal(link, file=None):
    """Return the English error message, having checked that there is a Chinese one too."""
    with pytest.raises(InputError) as caught:
        compute_numbers(link, file)
    english, chinese = (Translator(language).describe_error(caught.value) for language in ("en", "zh"))
    assert english != chinese
    return english
