import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from tests.browser import driving


def test_a_built_wheel_serves_the_app_and_exports_from_another_directory(tmp_path, new_tab):
    build_command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build_command, cwd=driving.ROOT, check=True)
    site_directory, working_directory = tmp_path / "site", tmp_path / "elsewhere"
    working_directory.mkdir()
    with zipfile.ZipFile(next(tmp_path.glob("bayes_explorer-*.whl"))) as wheel:
        wheel.extractall(site_directory)
    assert (site_directory / "explorer" / "server" / "nginx.conf.jinja").exists()
    script = f"import sys; sys.path.insert(0, {str(site_directory)!r}); from explorer.cli import main; main()"
    command = (sys.executable, "-c", script)
    with driving.run_server(command, cwd=working_directory) as address:
        tab = new_tab(address).open("estimates?a=2&b=2&successes=4&trials=10")
        expect(tab.sentence).to_contain_text("0.429")
        tab.page.goto("about:blank")
    export_arguments = ["export", "updating?a=2&b=2&successes=4&trials=10", "--sliders", "a", "-o", "figure.html"]
    subprocess.run([*command, *export_arguments], cwd=working_directory, check=True)
    tab.page.goto((working_directory / "figure.html").as_uri())
    expect(tab.sentence).to_contain_text("0.429")
