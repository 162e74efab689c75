import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.browser.driving import COMMAND, ROOT


def run_command(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", cwd=ROOT, timeout=60)


def run_report(*arguments):
    return run_command("report", *arguments)


def test_report_takes_a_whole_url_and_a_file(tmp_path):
    (tmp_path / "counts.csv").write_text("6\n2\n2\n1\n")
    link = "http://localhost:8501/class/updating?model=gamma-poisson&shape=10&rate=2&utm_source=slides#top"
    assert json.loads(run_report(link, "--data", str(tmp_path / "counts.csv")).stdout)["posterior"]["mean"] == 3.5


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [(["updating?a=0&lang=zh"], "a 必须大于 0"), (["updating", "--data", "absent.csv"], "absent.csv")],
)
def test_bad_input_gets_one_line_and_status_2(arguments, expected_text):
    process = run_report(*arguments)
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)
    assert expected_text in process.stderr


def test_report_imports_nothing_that_serves_or_reads_files():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "report", "updating"]
    imported = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT, check=True).stderr
    assert "explorer.topics.report" in imported
    assert not any(name in imported for name in ("explorer.server", "streamlit", "segno", "pandas"))


def test_help_names_our_own_commands_and_flags():
    process = run_command("--help")
    assert process.returncode == 0
    assert all(
        expected_text in process.stdout
        for expected_text in ("report LINK", "--share", "--processes N", "--server.port")
    )


@pytest.mark.parametrize(
    ("flags", "expected_text"),
    [
        ("--processes 0", "from 1 to 64"),
        ("--share --server.address=127.0.0.1", "Use one."),
        ("--server.port=70000", "between 0 and 65535"),
        ("--server.prot=80", "--server.port"),
        ("--server.sslCertFile=absent.pem", "a certificate and its key"),
        ("reprot", "“reprot” is not a command"),
        ("--processes 2 --server.xsrfCookieSameSite=odd", "xsrfCookieSameSite"),
    ],
)
def test_a_bad_flag_gets_a_message_and_status_2(flags, expected_text):
    process = run_command(*flags.split())
    assert (process.returncode, process.stdout) == (2, "")
    assert expected_text in process.stderr
    assert "Traceback" not in process.stderr


def test_the_defaults_are_loopback_and_no_usage_statistics():
    settings = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert (settings["server"]["address"], settings["browser"]["gatherUsageStats"]) == ("127.0.0.1", False)


def test_report_ends_quietly_on_a_closed_pipe():
    with subprocess.Popen([*COMMAND, "report", "updating"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_run_py_explains_a_directory_that_it_cannot_write_to(tmp_path):
    for name in ("run.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    # Permissions do not stop root, so the refusal is simulated.
    script = "import run, venv\ndef refuse(*_, **__): raise OSError(30, 'Read-only file system')\n"
    script += "venv.create = refuse; run.main([])"
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "Read-only file system. Copy this directory" in process.stderr
    assert "Traceback" not in process.stderr


def test_export_refuses_a_links_flags_for_the_site(tmp_path):
    process = run_command("export", "site", "--sliders", "a", "-o", str(tmp_path / "site"))
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "only to a link" in process.stderr
