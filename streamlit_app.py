"""The app's entry point: `streamlit run streamlit_app.py`."""

import streamlit as st

from explorer.app.frame import run_navigation
from explorer.app.hosting import create_middleware, create_routes, run_background_tasks


def run_script() -> None:
    """Run the script in pages/. Streamlit resolves its path beside the file that defines this function."""
    run_navigation()


app = st.App(run_script, routes=create_routes(), middleware=create_middleware(), lifespan=run_background_tasks)
