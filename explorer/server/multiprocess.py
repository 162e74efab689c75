"""Serves the app in several processes, with nginx in front of them."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil

from explorer.server import nginx
from explorer.server.errors import StartupError
from explorer.server.network import FRONT_ADDRESS_VARIABLE
from explorer.server.ports import LOOPBACK, is_ready, reserve_ports
from explorer.server.settings import Settings
from explorer.server.startup_message import announce_startup
from explorer.server.supervisor import ChildProcess, Watchdog, stop_processes

_MAX_CONNECTIONS = 8192  # about eight for each student
STARTUP_TIMEOUT_SECONDS = 120.0
# A process that fails this many health checks in a row is killed, and so restarted. A starting one is allowed more.
MAX_FAILED_CHECKS, _MAX_FAILED_STARTUP_CHECKS = 4, 120
_CHECK_INTERVAL_SECONDS, _CHECK_TIMEOUT_SECONDS = 1, 2


class _StopRequestedError(Exception):
    """A signal has asked the launcher to stop."""


def _install_signal_handlers() -> Callable[[], None]:
    """Return a short sleep that raises after a stop signal. Raising in the handler could lose a half-started child."""
    received_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: received_signals.append(number))

    def sleep() -> None:
        time.sleep(0.1)
        if received_signals:
            raise _StopRequestedError

    return sleep


def _raise_open_file_limit() -> int:
    """Raise the limit, usually 256 or 1,024, to what a lecture hall needs, and return it. Children inherit it."""
    import resource  # Windows lacks it.

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = _MAX_CONNECTIONS if hard_limit == resource.RLIM_INFINITY else min(_MAX_CONNECTIONS, hard_limit)
    if soft_limit != resource.RLIM_INFINITY and soft_limit < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
    return limit


def _build_environment(settings: Settings) -> dict[str, str]:
    return os.environ | {
        "STREAMLIT_SERVER_COOKIE_SECRET": settings.cookie_secret,  # Any user can read a command line.
        "PYTHONPATH": os.pathsep.join(sys.path),  # With -P, a child imports this same copy of the package.
        FRONT_ADDRESS_VARIABLE: settings.address,
    }


def _start_app(number: int, port: int, settings: Settings) -> ChildProcess:
    overrides = [f"--server.address={LOOPBACK}", f"--server.port={port}"]
    overrides += ["--server.headless=true", "--logger.hideWelcomeMessage=true"]
    command = [sys.executable, "-P", "-c", "from explorer.cli import main; main()", *settings.flags, *overrides]
    return ChildProcess(f"Process {number}", command, _build_environment(settings))


def _wait_until_started(child: ChildProcess, is_started: Callable[[], bool], sleep: Callable[[], None]) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while not is_started():
        has_failed = not child.is_running or time.monotonic() > deadline
        sleep()  # Ctrl-C reaches the child too, and must not be reported as a failure.
        if has_failed:
            raise StartupError(f"{child.name} did not start.")


def _kill_when_unresponsive(app: ChildProcess, port: int, base: str) -> None:
    """Run health checks forever. Failures are counted, not timed, so that a laptop's sleep kills nothing."""
    process, remaining_checks = app.process, MAX_FAILED_CHECKS
    while True:
        time.sleep(_CHECK_INTERVAL_SECONDS)
        if app.process is not process:
            process, remaining_checks = app.process, _MAX_FAILED_STARTUP_CHECKS
        remaining_checks = MAX_FAILED_CHECKS if is_ready(port, base, _CHECK_TIMEOUT_SECONDS) else remaining_checks - 1
        if remaining_checks <= 0:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def serve(settings: Settings, process_count: int) -> None:
    """Run `process_count` app processes and nginx until a stop signal, restarting any app that exits or hangs."""
    if os.name == "nt":
        raise StartupError("--processes needs Linux or macOS. On Windows, run it inside WSL.")
    if settings.has_tls:
        raise StartupError("--processes serves plain HTTP. Leave out server.sslCertFile, and put HTTPS in front of it.")
    program, sleep, connection_count = nginx.find_program(), _install_signal_handlers(), _raise_open_file_limit()
    ports = [port for port in reserve_ports(process_count + 1) if port != settings.port][:process_count]
    watchdog = Watchdog(_build_environment(settings))
    children: list[ChildProcess] = []
    nginx_workers: list[psutil.Process] = []  # They would keep the port if their master were killed.

    def list_processes() -> list[psutil.Process]:
        return [*(child.process for child in reversed(children)), *nginx_workers]

    def supervise() -> None:
        watchdog.register(list_processes())
        sleep()

    with suppress(_StopRequestedError), ExitStack() as cleanup:
        directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bayes-explorer-")))
        cleanup.callback(lambda: stop_processes(list_processes()))
        for number, port in enumerate(ports, 1):
            children.append(_start_app(number, port, settings))
        apps = list(children)
        for app, port in zip(apps, ports, strict=True):
            _wait_until_started(app, partial(is_ready, port, settings.base), supervise)
            threading.Thread(target=_kill_when_unresponsive, args=(app, port, settings.base), daemon=True).start()

        configuration_path = directory / nginx.CONFIGURATION_FILE
        configuration_path.write_text(nginx.render_configuration(settings, ports, connection_count), encoding="utf-8")
        children.append(proxy := ChildProcess("nginx", nginx.build_command(program, directory)))
        _wait_until_started(proxy, lambda: bool(proxy.list_children()), supervise)
        nginx_workers += proxy.list_children()
        announce_startup(settings, f"Processes: {process_count}, behind nginx as set in {configuration_path}")

        while True:
            is_proxy_running = proxy.is_running
            supervise()
            if not is_proxy_running:
                raise StartupError("nginx has stopped, and so the app has too.")
            for app in apps:
                app.restart_if_exited()
