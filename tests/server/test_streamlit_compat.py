"""The contract with Streamlit's private API. Widen the version range in requirements.txt only after this passes."""

import inspect
import subprocess
import sys

import click
import pytest
from streamlit import net_util
from streamlit.web.server import server_util

from explorer.server import streamlit_compat
from explorer.server.settings import APP_SCRIPT

LOAD_OPTIONS = """
import streamlit as st
from explorer.server import streamlit_compat as compat
from explorer.server.settings import APP_SCRIPT

with compat.load_options(APP_SCRIPT, compat.parse_flags(APP_SCRIPT, ["--server.port=1234"])):
    print(st.get_option("server.port"), st.get_option("server.address"))
    print(compat.is_option_set("server.port"), compat.is_option_set("server.baseUrlPath"))
print(st.get_option("server.port"))
"""


def test_options_come_from_flags_and_the_scripts_config_file_and_are_then_reset(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", LOAD_OPTIONS], cwd=tmp_path, text=True)
    assert output.split() == ["1234", "127.0.0.1", "True", "False", "8501"]


def test_flags_are_parsed_and_documented():
    assert "--server.baseUrlPath" in streamlit_compat.get_streamlit_help()
    with pytest.raises(click.ClickException):
        streamlit_compat.parse_flags(APP_SCRIPT, ["--server.prot=80"])


def test_the_origin_check_uses_the_lookups_that_are_replaced(monkeypatch):
    for name in ("get_external_ip", "get_internal_ip"):
        assert f"net_util.{name}" in inspect.getsource(server_util)
        monkeypatch.setattr(net_util, name, getattr(net_util, name))
    streamlit_compat.disable_address_lookups(lambda: "192.0.2.7")
    assert (net_util.get_external_ip(), net_util.get_internal_ip()) == (None, "192.0.2.7")
