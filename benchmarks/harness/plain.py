"""Starts the plain app, which is the baseline."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.browser.driving import STREAMLIT, run_server

CURVES = ".scatterlayer path.js-line"


@contextmanager
def run_plain_app() -> Iterator[str]:
    """Yield the baseline app's address. It runs in an empty directory, so our Streamlit settings do not apply."""
    script = Path(__file__).parents[1] / "plain" / "app.py"
    with tempfile.TemporaryDirectory() as directory, run_server((*STREAMLIT, str(script)), cwd=directory) as address:
        yield address
