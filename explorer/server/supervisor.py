"""Child processes: restarting them, and ending them with their parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

lazy import psutil

# A process that exits sooner than this after its start counts as a failure to start.
_STABLE_UPTIME_SECONDS = 30.0
_MAX_RESTART_DELAY_SECONDS = 30.0


class ChildProcess:
    """A command that can be restarted after it exits."""

    def __init__(self, name: str, command: list[str], environment: Mapping[str, str] | None = None) -> None:
        self.name, self._command, self._environment = name, command, environment
        self._restart_delay_seconds = 0.0
        self._restart_time: float | None = None
        self._start_process()

    def _start_process(self) -> None:
        self.process = psutil.Popen(self._command, env=self._environment, stdin=subprocess.DEVNULL)
        self._start_time, self._restart_time = time.monotonic(), None

    @property
    def is_running(self) -> bool:
        """Whether the process has not exited."""
        return self.process.poll() is None

    def list_children(self) -> list[psutil.Process]:
        """Return the process's own children."""
        with suppress(psutil.NoSuchProcess):
            return self.process.children()
        return []

    def restart_if_exited(self) -> None:
        """Restart an exited process, with exponential backoff if it keeps failing. Call it periodically."""
        now = time.monotonic()
        if self._restart_time is None and not self.is_running:
            is_failing = now - self._start_time < _STABLE_UPTIME_SECONDS
            backoff_seconds = min(2 * self._restart_delay_seconds + 0.5, _MAX_RESTART_DELAY_SECONDS)
            self._restart_delay_seconds = backoff_seconds if is_failing else 0.0
            self._restart_time = now + self._restart_delay_seconds
            print(f"  {self.name} stopped with status {self.process.returncode}. Starting it again.", file=sys.stderr)
        if self._restart_time is not None and now >= self._restart_time:
            with suppress(OSError):  # The system may be short of memory; the next call retries.
                self._start_process()


def stop_processes(processes: Iterable[psutil.Process], timeout_seconds: float = 3.0) -> None:
    """Send SIGTERM, then SIGKILL after `timeout_seconds`."""
    remaining = [process for process in processes if process.is_running()]
    for send_signal in (psutil.Process.terminate, psutil.Process.kill):
        for process in remaining:
            with suppress(psutil.NoSuchProcess):
                send_signal(process)
        _, remaining = psutil.wait_procs(remaining, timeout=timeout_seconds)


def exit_with_process(pid: int) -> None:
    """End this process when the process `pid` ends, even if that is killed."""

    def wait_and_exit() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).wait()
        os._exit(0)

    threading.Thread(target=wait_and_exit, daemon=True).start()


class Watchdog:
    """A separate process that stops the registered processes once this one has ended, even by SIGKILL."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, text=True)
        self._pids: set[int] = set()

    def register(self, processes: Iterable[psutil.Process]) -> None:
        """Add the processes that are not registered yet."""
        for pid in {process.pid for process in processes} - self._pids:
            self._pids.add(pid)
            with suppress(BrokenPipeError):
                print(pid, file=self._process.stdin, flush=True)


def _run_watchdog() -> None:
    """Collect process ids from standard input, and stop those processes when it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    processes = []
    for line in sys.stdin:
        with suppress(psutil.NoSuchProcess):
            processes.append(psutil.Process(int(line)))
    stop_processes(processes)


if __name__ == "__main__":
    _run_watchdog()
