"""The widget in a real JupyterLab."""

import json
import os
import secrets
import subprocess
import sys
import urllib.request
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.browser.driving import ROOT, Tab, find_free_port
from tests.waiting import wait_until

CELLS = ["import explorer", "explorer.analyze('updating', a=1, b=1, successes=1, trials=8)"]


@pytest.fixture
def notebook_url(tmp_path):
    cells = [
        {
            "cell_type": "code",
            "id": str(index),
            "source": source,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for index, source in enumerate(CELLS)
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    (tmp_path / "figure.ipynb").write_text(json.dumps(notebook))
    port, token = find_free_port(), secrets.token_hex()
    directories = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name) for name in directories} | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    command += [f"--IdentityProvider.token={token}", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def is_ready():
        assert server.poll() is None, "JupyterLab exited while starting"
        with suppress(OSError), opener.open(f"http://127.0.0.1:{port}/api"):
            return True
        return False

    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(is_ready, 120)
            yield f"http://127.0.0.1:{port}/lab/tree/figure.ipynb?token={token}"
        finally:
            server.terminate()


def test_a_drag_in_jupyterlab_recomputes_the_figure(browser, notebook_url):
    tab = Tab(browser, "", height=1000)
    try:
        tab.page.goto(notebook_url)
        tab.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.connectionStatus === 'connected'",
            timeout=90_000,
        )
        tab.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(tab.sentence).to_contain_text("0.200", timeout=60_000)
        tab.wait_until_idle()
        curves = {tab.get_curve() for _ in tab.drag("successes", 0.1, 1, 4)}
        tab.wait_until_idle()
        assert len(curves) == 4
        successes, trials = (int(tab.get_box(key).input_value()) for key in ("successes", "trials"))
        assert successes > 1
        expect(tab.sentence).to_contain_text(f"{(successes + 1) / (trials + 2):.3f}")
        tab.enter("a", "1000")
        expect(tab.sentence).to_contain_text(f"{(successes + 1000) / (trials + 1001):.3f}")
    finally:
        tab.page.close()
