"""Pages as headless Chromium shows them."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

import ecsynth

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1200,900"
)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, Service(driver)) as started:
        yield started


def find(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def click(browser, selector):
    element = find(browser, selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    element.click()


def visible(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
    return browser.execute_script(script + ".map(e => e.textContent)", selector)


def test_a_page_filters_links_and_keeps_text_as_text(browser, cubics):
    browser.get((cubics.folder / "report.html").as_uri())
    tasks = [*cubics.train, *cubics.test]
    assert visible(browser, ".task h3") == [task.name for task in tasks]
    assert visible(browser, "h1")[0].startswith(cubics.domain.name)
    assert browser.title == "run · ecsynth"
    assert browser.execute_script("return document.scripts.length") == 1
    assert visible(browser, "code b, img:not([src^='data:image/svg'])") == []
    assert len(visible(browser, ".chart")) == 3 and visible(browser, ".dream")

    Select(find(browser, "[name=state]")).select_by_value("unsolved")
    assert visible(browser, ".task h3") == [task.name for task in tasks if not task.solved]
    find(browser, "[name=text]").send_keys("TORN")
    assert visible(browser, ".reason") == [
        "Two examples have the same inputs and different outputs."
    ]
    WebDriverWait(browser, 30).until(
        lambda b: find(b, ".shown.task img").get_property("naturalWidth")
    )

    # The stored syntax writes inventions in place, so it shows indirect uses too.
    for number, invention in enumerate(cubics.library.inventions):
        users = [t.name for t in tasks if t.solved and str(invention) in str(t.best.program)]
        click(browser, f"[data-node='{number}']")
        assert visible(browser, ":target h3") == [cubics.library.names[invention]]
        if users:
            click(browser, ":target [data-invention]")
            assert visible(browser, ".task h3") == users

    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []


def test_many_tasks_come_in_batches_and_runs_one_at_a_time(browser, folder, tmp_path):
    large = shutil.copytree(folder, tmp_path / "large")
    data = json.loads((large / "run.json").read_text())
    data["frontiers"] = [data["frontiers"][0] | {"name": f"copy {n}"} for n in range(1000)]
    data["trainTasks"] = {frontier["name"]: "" for frontier in data["frontiers"]}
    (large / "run.json").write_text(json.dumps(data))
    browser.get((page := ecsynth.report(folder, large, out=tmp_path / "both.html")).as_uri())
    assert visible(browser, "h1") == ["2 runs"]

    browser.find_element(By.LINK_TEXT, "large").click()
    WebDriverWait(browser, 30).until(lambda b: len(visible(b, ".task")) == 200)
    click(browser, ".view.shown .more")
    assert len(visible(browser, ".task")) == 400
    find(browser, ".view.shown [name=text]").send_keys("copy 99")
    assert visible(browser, "output") == ["11 of 1,001 tasks"]

    browser.get(f"{page.as_uri()}#r1-t700")
    WebDriverWait(browser, 30).until(lambda b: visible(b, ":target h3") == ["copy 700"])
