"""The Streamlit page around the renderer."""

import streamlit as st

from explorer.app.hosting import get_base_path
from explorer.server.asset_routes import get_asset_directory_name
from explorer.topics.registry import HOME, PAGES
from explorer.views.assets import WEB_DIRECTORY


def run_navigation() -> None:
    """Register every page's path, and run the script of the one in the address. The renderer draws the menu."""
    pages = [st.Page("pages/view.py", title="Bayes Explorer", url_path=slug, default=slug == HOME) for slug in PAGES]
    st.navigation(pages, position="hidden").run()


def render_page() -> None:
    """Mount the renderer."""
    # The icon is a file because a Material icon would fetch a font.
    st.set_page_config(page_icon=WEB_DIRECTORY / "icon.svg", layout="wide")
    base_path = get_base_path()
    adapter_path = f"{base_path}{get_asset_directory_name()}/streamlit_adapter.js"
    # Streamlit takes a script of one line for a path.
    loader = """export default ({ data }) => {
  import(new URL(data.adapter_path, location.href)).then((adapter) => adapter.mountApp({ data }));
};"""
    component = st.components.v2.component("explorer", js=loader, isolate_styles=False)
    component(data={"base_path": base_path, "adapter_path": adapter_path})
