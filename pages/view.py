"""The Streamlit script of every page. The renderer asks the server for the view that the address names."""

from explorer.app.frame import render_page

render_page()
