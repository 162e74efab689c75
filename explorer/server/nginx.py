"""Finds nginx, and writes its configuration."""

import os
import shutil
import subprocess
from pathlib import Path

import jinja2

from explorer.core.query import MAX_LINK_LENGTH
from explorer.data.tables import MAX_FILE_MB
from explorer.server.errors import StartupError
from explorer.server.ports import LOOPBACK
from explorer.server.settings import Settings

CONFIGURATION_FILE = "nginx.conf"
# Debian keeps these off an ordinary user's PATH.
_SYSTEM_DIRECTORIES = ("/usr/sbin", "/usr/local/sbin")


def find_program() -> str:
    """Return the path of nginx."""
    if program := shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), *_SYSTEM_DIRECTORIES])):
        return program
    raise StartupError(
        "--processes needs nginx, which is not installed. "
        "Install it with “sudo apt-get install nginx” on Debian or Ubuntu, or “brew install nginx” on macOS."
    )


def render_configuration(settings: Settings, ports: list[int], connections: int) -> str:
    """Return an nginx configuration that balances the app processes on `ports`."""
    template = Path(__file__).with_name(f"{CONFIGURATION_FILE}.jinja").read_text(encoding="utf-8")
    host = f"[{settings.address}]" if ":" in settings.address else settings.address
    return jinja2.Template(template, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined).render(
        listen=f"{host}:{settings.port}",
        processes=[f"{LOOPBACK}:{port}" for port in ports],
        connections=connections,
        body_mb=2 * MAX_FILE_MB,
        header_kb=2 * MAX_LINK_LENGTH // 1000,  # a link somewhat too long should get the app's own message
    )


def build_command(program: str, directory: Path) -> list[str]:
    """Return the command that runs nginx with the configuration in `directory`."""
    # Without -e, nginx first tries the system's log. Versions before 1.19.5 lack the flag.
    usage = subprocess.run([program, "-h"], capture_output=True, text=True, check=False).stderr
    return [
        program,
        "-p",
        f"{directory}/",
        "-c",
        CONFIGURATION_FILE,
        *(["-e", "stderr"] if "-e filename" in usage else []),
    ]
