"""Where and how to serve, as Streamlit would read it from flags, variables and its files."""

import ssl
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import click
import streamlit as st
from click.core import ParameterSource

from explorer.lectures.student_address import is_loopback_only
from explorer.server import streamlit_compat
from explorer.server.errors import StartupError
from explorer.server.ports import find_free_port

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# A wheel carries the script inside the package; a checkout has it beside the package.
_INSTALLED_SCRIPT = _PACKAGE_DIRECTORY / "app" / "streamlit_app.py"
APP_SCRIPT = _INSTALLED_SCRIPT if _INSTALLED_SCRIPT.exists() else _PACKAGE_DIRECTORY.parent / "streamlit_app.py"


@dataclass(frozen=True)
class Settings:
    """The resolved options. `flags` are Streamlit's, as given, and `port` was free when they were read."""

    flags: list[str]
    address: str
    port: int
    requested_port: int
    base: str
    has_tls: bool
    is_headless: bool
    is_quiet: bool
    cookie_secret: str = field(repr=False)

    def build_url(self, host: str) -> str:
        """Return the home page's URL on `host`."""
        host = f"[{host}]" if ":" in host else host
        return f"{'https' if self.has_tls else 'http'}://{host}:{self.port}/{self.base}".rstrip("/")


def _parse_flags(flags: list[str]) -> click.Context:
    try:
        context = streamlit_compat.parse_flags(APP_SCRIPT, flags)
    except click.ClickException as error:
        raise StartupError(error.format_message()) from error
    if arguments := context.params["args"] or [flag for flag in flags if flag == "--"]:
        raise StartupError(f"“{arguments[0]}” is not a command or a flag. See bayes-explorer --help.")
    return context


def _has_tls() -> bool:
    if certificate := st.get_option("server.sslCertFile"):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, st.get_option("server.sslKeyFile"))
        except OSError as error:
            raise StartupError("server.sslCertFile and server.sslKeyFile must be a certificate and its key.") from error
    return bool(certificate)


def read_settings(flags: list[str], share: bool) -> Settings:
    """Resolve Streamlit's `flags`. With `share`, listen on every interface unless they name a network address."""
    context = _parse_flags(flags)
    with ExitStack() as stack:
        try:
            stack.enter_context(streamlit_compat.load_options(APP_SCRIPT, context))
        except Exception as error:  # Streamlit has no common base class for an invalid option.
            raise StartupError(str(error)) from error
        address, requested_port = st.get_option("server.address") or "0.0.0.0", st.get_option("server.port")
        if share and is_loopback_only(address):
            if context.get_parameter_source("server_address") == ParameterSource.COMMANDLINE:
                raise StartupError(
                    f"--share opens the app to the network and --server.address {address} closes it. Use one."
                )
            address = "0.0.0.0"
        return Settings(
            flags=flags,
            address=address,
            port=find_free_port(address, requested_port, may_move=not streamlit_compat.is_option_set("server.port")),
            requested_port=requested_port,
            base=st.get_option("server.baseUrlPath").strip("/"),
            has_tls=_has_tls(),
            is_headless=st.get_option("server.headless"),
            is_quiet=st.get_option("logger.hideWelcomeMessage"),
            cookie_secret=st.get_option("server.cookieSecret"),
        )
