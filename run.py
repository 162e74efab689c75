"""Installs what is needed into .venv beside this file, then runs it.

python run.py [flags]              the app; --share lets a room in, and --help lists the rest
python run.py test [pytest flags]  the tests
python run.py lint                 the checks of style, types and imports
python run.py bench [names]        the benchmarks
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV_DIRECTORY = ROOT / ".venv"
PYTHON = str(VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def run_command(*command: str) -> None:
    """Run `command` in the project's directory, and exit with its status if it fails."""
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def install_packages(extra: str = "") -> None:
    """Install the project with `extra`, unless the same requirements are installed, so later starts work offline."""
    requirements = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = VENV_DIRECTORY / f"installed-{extra}-{hashlib.sha256(requirements + bytes(ROOT)).hexdigest()[:12]}"
    if not stamp.exists():
        print("Installing. The first time takes a few minutes.", flush=True)
        try:
            venv.create(VENV_DIRECTORY, with_pip=True, symlinks=os.name != "nt")
        except OSError as error:
            sys.exit(f"Cannot install into {VENV_DIRECTORY}: {error.strerror}. Copy this directory to a writable one.")
        run_command(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else ".")
        stamp.touch()


def is_debian() -> bool:
    """Return whether this is Debian, whose packages the tests can install."""
    return sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian"


def install_apt_packages(*packages: str) -> None:
    """Install Debian packages, through sudo unless this is root."""
    as_root = ("sudo",) if os.geteuid() else ()
    run_command(*as_root, "apt-get", "update", "-qq")
    run_command(*as_root, "apt-get", "install", "-qq", "--yes", *packages)


def install_chromium() -> None:
    """Install Chromium unless it is present."""
    if os.environ.get("CHROMIUM") or shutil.which("chromium"):
        return
    if is_debian():
        install_apt_packages("chromium", "fonts-noto-cjk")
    else:
        run_command(PYTHON, "-m", "playwright", "install", "--with-deps", "chromium")


def install_nginx() -> None:
    """Install nginx on Debian unless it is present."""
    if shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin:/usr/local/sbin"):
        return
    if is_debian():
        install_apt_packages("nginx")
    else:
        print("nginx is not installed, so --processes will not be tried.", flush=True)


def install_other_browsers() -> None:
    """Install WebKit, Firefox and their drivers on Debian. Elsewhere the tests use those that are present."""
    if is_debian() and not all(map(shutil.which, ("WebKitWebDriver", "firefox-esr", "Xvfb"))):
        install_apt_packages("webkit2gtk-driver", "firefox-esr", "xvfb")
    # Debian has no geckodriver. Without micromamba, Selenium downloads it.
    prefix = VENV_DIRECTORY / "geckodriver"
    if not shutil.which("geckodriver") and not prefix.exists() and (micromamba := shutil.which("micromamba")):
        run_command(micromamba, "create", "--yes", "--quiet", "-p", str(prefix), "-c", "conda-forge", "geckodriver")


def run_app(flags: list[str]) -> None:
    """Run the `bayes-explorer` command with `flags`."""
    command = [PYTHON, "-c", "from explorer.cli import main; main()", *flags]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    # Signals must reach the app itself: on Ctrl-C, subprocess would kill it before it had stopped its children.
    os.execv(PYTHON, command)


def run_checks() -> None:
    """Run the checks of style, types and imports, for Python and JavaScript."""
    install_packages("lint")
    for tool, *arguments in (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",)):
        run_command(str(Path(PYTHON).with_name(tool)), *arguments)
    npm = shutil.which("npm") or sys.exit("Checking the JavaScript needs Node.js and npm.")
    run_command(npm, "ci", "--silent")
    run_command(npm, "run", "--silent", "check")


def main(arguments: list[str]) -> None:
    """Run the task that `arguments` name."""
    task = arguments[0] if arguments else ""
    if task == "lint":
        run_checks()
    elif task in ("test", "bench"):
        install_packages(task)
        install_chromium()
        install_nginx()
        install_other_browsers()
        run_command(PYTHON, "-m", "pytest" if task == "test" else "benchmarks", *arguments[1:])
    else:
        install_packages()
        run_app(arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 15):  # noqa: UP036 - this file runs before anything has checked the version
        sys.exit("Bayes Explorer needs Python 3.15 or later.")
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
