"""Headless Chromium and Firefox, driven as a reader would drive them."""

import os
import shutil

from extras import GECKODRIVER
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.wait import WebDriverWait

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"


class Reader:
    """What tests do with a page, in either browser."""

    def open(self, file, fragment=""):
        self.get("about:blank")
        self.get(file.as_uri() + fragment)

    def open_at_width(self, file, width, fragment=""):
        """No window can be as narrow as a phone, so the page gets a frame of that width."""
        frame = file.with_name("frame.html")
        frame.write_text(f'<iframe src="{file.name}{fragment}" width="{width}" height="800" style="border:0"></iframe>')
        self.open(frame)
        self.switch_to.frame(0)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText.trim())", selector
        )

    def rows(self, selector):
        """The cells of each table row below SELECTOR."""
        return [row.split("\t") for row in self.texts(f"{selector} tbody > tr:not(.opened, .opened tr)")]

    def unfold(self):
        """Opens every card, and those inside them."""
        self.execute_script(
            "for (let card; (card = document.querySelector('details:not([open])')); ) {"
            "card.open = true; card.dispatchEvent(new Event('toggle')); }"
        )

    def bars(self, selector):
        """The label and the text of each bar below SELECTOR."""
        return list(
            zip(
                self.texts(f"{selector} .bars-label"),
                self.texts(f"{selector} .bars > :is(.number, .unmeasured)"),
                strict=True,
            )
        )

    def overflowing(self):
        """The first words of whatever has to be scrolled sideways."""
        return self.execute_script(
            "return [document.documentElement, ...document.querySelectorAll('.scroller')]"
            ".filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 40))"
        )

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def focused(self):
        return self.switch_to.active_element

    def paste(self):
        """The clipboard's text, as it arrives in the search box."""
        search = self.one("#search")
        search.clear()
        search.send_keys(Keys.CONTROL, "v")
        return search.get_property("value")

    def wait_until(self, condition):
        WebDriverWait(self, timeout=10, poll_frequency=0.05).until(lambda _: condition())


class Firefox(Reader, webdriver.Firefox):
    def __init__(self):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        for flag in ("--headless", "--width=1300", "--height=1000"):
            options.add_argument(flag)
        super().__init__(service=FirefoxService(str(GECKODRIVER), log_path=os.devnull), options=options)


class Browser(Reader, webdriver.Chrome):
    """Chromium."""

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in ["--headless", "--window-size=1200,1000", "--disable-dev-shm-usage", *QUIET.split(), *as_root]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def prefer(self, scheme):
        self.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )

    def errors(self):
        return [entry["message"] for entry in self.get_log("browser")]


def write_page(project, name, *arguments, code=0):
    project.run(*arguments, "--report", f"html={name}.html", code=code)
    return project.folder / f"{name}.html"


def show(browser, project, *arguments, code=0):
    browser.open(write_page(project, "page", *arguments, code=code))
