"""Real browsers."""

import os
import shutil

import pytest
from selenium import webdriver
from support.scope import only_in_the_whole_suite

MARKUP = "</script><img src=x onerror=alert(1)>'\"&amp;<!--${x}{{x}}"
_QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync"""


def start(name):
    only_in_the_whole_suite()
    programs = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox", "geckodriver")}[name]
    browser, driver = map(shutil.which, programs)
    if not (browser and driver):
        pytest.skip(f"needs {' and '.join(programs)} on PATH")
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = browser
        options.add_argument("-headless")
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*_QUIET.split(), *["--no-sandbox"] * is_root]:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def find(page, selector):
    return page.find_element("css selector", selector)


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent.trim())"
    return page.execute_script(script, selector)


def resize(page, width, height=800):
    """Firefox has no window narrower than 450 or so. Zoom to 200% is a window of half the size."""
    if page.name == "firefox":
        page.set_window_size(width, height)
    else:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


def fits(page):
    return page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def focus_is_in_sight(page):
    return page.execute_script("""
        const [box] = document.activeElement.getClientRects();
        return document.activeElement.contains(document.elementFromPoint(box.left + 4, box.top + box.height / 2));""")
