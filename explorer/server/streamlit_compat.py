"""Every use of Streamlit beyond its public API. tests/server/test_streamlit_compat.py checks each against the
installed version, and requirements.txt admits only versions that have passed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from streamlit import config, net_util
from streamlit.web import bootstrap, cli


def get_streamlit_help() -> str:
    """Return the help text of `streamlit run`."""
    return cli.main_run.get_help(click.Context(cli.main_run, info_name="streamlit run"))


def parse_flags(script: Path, flags: list[str]) -> click.Context:
    """Parse the flags of `streamlit run`. Raise ClickException for an invalid one."""
    return cli.main_run.make_context("bayes-explorer", [str(script), *flags])


@contextmanager
def load_options(script: Path, context: click.Context) -> Iterator[None]:
    """Make `st.get_option` return what Streamlit would use for `script` and these flags, without starting it."""
    # Streamlit finds the script's .streamlit/config.toml by this path.
    config._main_script_path = str(script)
    bootstrap.load_config_options(
        {name: value for name, value in context.params.items() if name not in ("target", "args")}
    )
    yield
    # Streamlit loads them again as it starts, and would take the final address for a change that needs a restart.
    config._config_options = None


def is_option_set(name: str) -> bool:
    """Return whether a flag, a variable or a file sets the option `name`."""
    return config.is_manually_set(name)


def disable_address_lookups(find_lan_address: Callable[[], str | None]) -> None:
    """Stop Streamlit from contacting other hosts to learn this computer's address.

    It does so to check a websocket from another origin, and no option stops that without dropping the check.
    """
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=find_lan_address)


def run_streamlit(script: Path, flags: list[str]) -> None:
    """Run `streamlit run` in this process."""
    cli.main(["run", str(script), *flags], prog_name="bayes-explorer")
