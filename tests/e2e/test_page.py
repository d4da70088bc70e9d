"""The web page in headless Chromium. ROPEWALK_SCREENSHOTS names a folder to keep pictures in."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from cli import endless
from jobs import tiny
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from service import eventually

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--enable-unsafe-swiftshader",
        "--window-size=1280,900",
        "--no-proxy-server",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
        yield driver


class Page:
    def __init__(self, driver, url):
        self.driver = driver
        driver.get("about:blank")
        driver.get_log("browser")
        driver.get(url)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def find(self, selector, text=""):
        def shown():
            return [one for one in self.all(selector) if one.is_displayed() and text in one.text]

        return eventually(shown, 60)[0]

    def picture(self):
        image = Image.open(io.BytesIO(self.find("#canvas").screenshot_as_png))
        return np.asarray(image.convert("L"), dtype=int)


def changed(before, after):
    return (abs(before - after) > 10).sum()


def test_an_example_runs_and_can_be_scrubbed_and_orbited(chromium, start_daemon):
    page = Page(chromium, start_daemon().url)
    page.find("#examples button", "orb").click()
    page.find("#frame", "Frame 1")
    assert "max stretch" in page.find("#details").text
    first = page.picture()
    assert changed(first, first[0, 0]) > 1000
    page.find("#slider").send_keys(Keys.END)
    page.find("#frame", "Frame 48")
    last = page.picture()
    assert changed(first, last) > 1000
    ActionChains(chromium).drag_and_drop_by_offset(page.find("#canvas"), 80, 10).perform()
    assert changed(last, page.picture()) > 1000
    assert not [line for line in chromium.get_log("browser") if line["level"] == "SEVERE"]


def test_every_example_is_drawn(chromium, daemon):
    for example in daemon.get("/v1/examples").json()["examples"]:
        job = daemon.submit(daemon.get(f"/v1/examples/{example['name']}").json())
        page = Page(chromium, f"{daemon.url}/#{job}")
        page.find("#frame", "Frame")
        picture = page.picture()
        assert changed(picture, picture[0, 0]) > 1000, example
        if folder := os.environ.get("ROPEWALK_SCREENSHOTS"):
            chromium.save_screenshot(Path(folder) / f"{example['name']}.png")


def test_markup_in_labels_names_and_errors_stays_text(chromium, start_daemon):
    own = start_daemon()
    name = MARKUP.replace("/", "")
    named = {"inputs": {name: tiny()["inputs"]["line"]}, "stages": [], "label": MARKUP}
    job = own.submit(named)
    page = Page(chromium, f"{own.url}/#{job}")
    page.find("#jobs .label", MARKUP)
    page.find("#details h3", MARKUP)
    page.find("#layers label", name)
    assert not page.all("img, b")
    own.submit({"inputs": {"g": {"job": job, "geometry": "<b>gone"}}, "stages": []})
    page.find("#jobs .failed").click()
    page.find("#details .error", "<b>gone")
    assert not page.all("img, b")
    assert chromium.title == "Ropewalk"


def test_a_token_opens_the_page_and_a_running_job_can_be_cancelled(
    chromium, start_daemon, tmp_path
):
    (tmp_path / "tokens").write_text("0123456789abcdef\n")
    own = start_daemon(token_file=tmp_path / "tokens")
    own.token = "0123456789abcdef"
    job = own.submit(endless())
    page = Page(chromium, own.url)
    page.find("#token").send_keys(own.token, Keys.ENTER)
    bar = page.find("#jobs progress")
    eventually(lambda: bar.get_property("value") > 0)
    page.find("#jobs .cancel").click()
    page.find("#jobs .state", "cancelled")
    own.wait(job, "cancelled")
