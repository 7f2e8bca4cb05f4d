"""Headless Chromium, driven as a reader would drive it."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in ["--headless", "--window-size=1200,1000", "--disable-dev-shm-usage", *QUIET.split(), *as_root]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def open(self, file, fragment=""):
        self.get("about:blank")
        self.get(file.as_uri() + fragment)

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

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def prefer(self, scheme):
        self.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )

    def errors(self):
        return [entry["message"] for entry in self.get_log("browser")]
