"""`varve serve --http`, and headless browsers to look at it with."""

import base64
import contextlib
import http.client
import json
import os
import shutil
import ssl
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from served import PASSWORD, Server

# Every name but the server's address fails to resolve.
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--window-size=1280,900",
]


class Console(Server):
    """With `certificate`, the console is expected to speak HTTPS."""

    def __init__(self, p, *args, certificate=None):
        super().__init__(p, "--http", "127.0.0.1:0", *args)
        self.url = self.wait_for("listening on http").split()[-1]
        self.address = self.url.split("//")[1]
        self.certificate = certificate

    def connection(self):
        if not self.certificate:
            return http.client.HTTPConnection(self.address, timeout=60)
        context = ssl.create_default_context(cafile=self.certificate)
        return http.client.HTTPSConnection(self.address, timeout=60, context=context)

    @staticmethod
    def send(connection, path, body=None, user=None, headers=None):
        sent = {"Content-Type": "application/json"}
        if user:
            pair = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
            sent["Authorization"] = f"Basic {pair}"
        text = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, text, sent | (headers or {}))

    def fetch(self, path, body=None, user=None, headers=None):
        """A GET, or with `body` a POST. The response has been read into its `text`."""
        with contextlib.closing(self.connection()) as connection:
            self.send(connection, path, body, user, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def query(self, sql, user="root", **members):
        response = self.fetch("/api/query", {"sql": sql, **members}, user)
        assert response.status == 200, response.text
        return json.loads(response.text)


def start_chromium(downloads):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.accept_insecure_certs = True
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def start_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = str(Path(shutil.which("firefox")).resolve())
    options.add_argument("--headless")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        # Every address but loopback goes to a closed port.
        "network.proxy.type": 1,
        "network.proxy.socks": "127.0.0.1",
        "network.proxy.socks_port": 9,
        "network.proxy.socks5_remote_dns": True,
        "network.proxy.failover_direct": False,
        "network.dns.disabled": True,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


class Page:
    """A browser's tab. Each action returns once the page has nothing more to load."""

    def __init__(self, driver, url):
        self.driver = driver
        self.url = url

    def wait(self, condition):
        stale = [StaleElementReferenceException]
        return WebDriverWait(self.driver, 60, 0.05, stale).until(lambda _: condition())

    def settle(self):
        # The timer lets a change of address be handled first.
        idle = "setTimeout(() => arguments[0](!document.querySelector('[aria-busy]')), 20)"
        self.wait(lambda: self.driver.execute_async_script(idle))

    def find(self, selector):
        return self.wait(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def rows(self, within="main"):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map((row) => [...row.cells].map((cell) => cell.textContent))"""
        return self.driver.execute_script(script, f"{within} tbody tr")

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def follow(self, text):
        self.driver.find_element(By.LINK_TEXT, text).click()
        self.settle()

    def submit(self, **values):
        for name, value in values.items():
            self.find(f"[name='{name}']").clear()
            self.find(f"[name='{name}']").send_keys(value)
        self.click("button.primary")

    def open(self, address):
        self.driver.get(f"{self.url}/#/{address}")
        self.settle()

    def reload(self):
        self.driver.refresh()
        self.find("nav.menu, form.log-in")
        self.settle()

    def value(self, name):
        return self.find(f"[name='{name}']").get_property("value")

    def log_in(self, user):
        self.driver.delete_all_cookies()
        self.driver.get(self.url)
        self.submit(user=user, password=PASSWORD)
        self.find("nav.menu")
        self.settle()

    def complaints(self):
        """Script errors and breaches of the content policy, since the last call."""
        return [one for one in self.driver.get_log("browser") if one["source"] != "network"]
