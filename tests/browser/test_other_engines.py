"""One short journey in WebKit and Firefox. The other browser tests cover the same steps in Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

import explorer
from tests.browser.driving import IS_IDLE
from tests.waiting import wait_until

# Each engine saves downloads in its own way, so the file is read from the link that the page clicks.
RECORD_DOWNLOADS = """
HTMLAnchorElement.prototype.click = function () {
  const image = new Image();
  image.onload = () => { window.savedImage = [this.download, image.naturalWidth]; };
  image.src = this.href;
};"""


def require_program(name):
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), str(Path(sys.prefix, "geckodriver", "bin"))]))
    if not path and not Path("/etc/debian_version").exists():  # On Debian, run.py installs it.
        pytest.skip(f"{name} is not installed")
    return path


@contextmanager
def launch_webkit():
    driver_path, command = require_program("WebKitWebDriver"), [require_program("Xvfb"), "-displayfd", "1"]
    command += ["-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        try:
            environment = os.environ | {"DISPLAY": f":{display.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(driver_path, env=environment)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            display.terminate()


def launch_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or require_program("firefox-esr")
    options.add_argument("-headless")
    driver_path = shutil.which("geckodriver") or shutil.which(Path(sys.prefix, "geckodriver", "bin", "geckodriver"))
    return webdriver.Firefox(options, webdriver.FirefoxService(driver_path))


class SeleniumTab:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get(url)
        self.wait_until_idle()

    def wait_until_idle(self):
        wait_until(lambda: self.driver.execute_script(f"return Boolean(({IS_IDLE})())"), 60)

    def find(self, selector):
        return wait_until(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def get_text(self, selector):
        return self.driver.execute_script("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def wait_for_text(self, selector, text):
        wait_until(lambda: text in self.get_text(selector))

    def press(self, name):
        xpath = f"//button[normalize-space()='{name}' or @aria-label='{name}']"
        wait_until(lambda: self.driver.find_elements(By.XPATH, xpath))[0].click()


@pytest.fixture(scope="module", params=[launch_webkit, launch_firefox], ids=["webkit", "firefox"])
def engine_tab(request):
    with request.param() as driver:
        driver.set_window_size(1366, 860)
        yield SeleniumTab(driver)


def test_drag_export_upload_play_and_answer_a_lesson_step(engine_tab, address, tmp_path):
    tab, driver = engine_tab, engine_tab.driver
    tab.open(f"{address}/updating?lang=en&a=2&b=2&successes=4&trials=10")
    tab.wait_for_text(".be-reading", "0.429")
    ActionChains(driver).click_and_hold(tab.find("input[name=a]")).move_by_offset(40, 0).perform()
    wait_until(lambda: "0.429" not in tab.get_text(".be-reading"))
    assert "&a=2&" in driver.current_url
    ActionChains(driver).release().perform()
    wait_until(lambda: "&a=2&" not in driver.current_url)
    driver.back()
    tab.wait_for_text(".be-reading", "0.429")

    driver.execute_script(RECORD_DOWNLOADS)
    tab.press("PNG")
    file_name, width = wait_until(lambda: driver.execute_script("return window.savedImage"))
    assert file_name.endswith(".png")
    assert width > 1000

    (table_path := tmp_path / "sizes.csv").write_text("size\n40\n44\n")
    tab.open(f"{address}/updating?lang=en&model=normal-mean&mu0=0&sd0=1000&sigma=1&source=file")
    tab.find("input[type=file]").send_keys(str(table_path))
    tab.wait_for_text(".be-reading", "42.0")
    driver.refresh()
    tab.wait_for_text(".be-reading", "42.0")

    tab.open(f"{address}/mcmc?lang=en&steps=600&at=100")
    counter = tab.get_text(".be-counter")
    tab.press("Play")
    wait_until(lambda: tab.get_text(".be-counter") != counter)

    tab.open(f"{address}/course?lang=en&lesson=priors&step=4")
    tab.find("input[type=text]").send_keys("123456", Keys.ENTER)
    tab.wait_for_text(".be-body", "Not yet")


def test_an_exported_figure_follows_the_keyboard(engine_tab, tmp_path):
    explorer.analyze("updating?a=2&b=2&successes=4&trials=10").save_html(path := tmp_path / "figure.html", ["trials"])
    engine_tab.open(path.as_uri())
    engine_tab.wait_for_text(".be-reading", "0.429")
    engine_tab.find("input[name=trials]").send_keys(Keys.ARROW_RIGHT)
    engine_tab.wait_for_text(".be-reading", "0.400")
