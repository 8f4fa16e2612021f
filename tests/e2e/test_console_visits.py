"""Getting into the console, what a visit keeps and forgets, and its downloads."""

import signal

import pytest
from console import Console, Page, start_firefox
from on_s3 import S3Project
from selenium.webdriver.common.keys import Keys
from served import CONFIG, PASSWORD, crm, edit, make_certificate

# The page reads only its first rows, and the download all of them.
SLOW = "SELECT range FROM range(100000000000) WHERE range < 500000 OR hash(range) = 0"
FAILS_LATE = "SELECT if(range < 2000000, range::TEXT, 'x')::INT FROM range(3000000)"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Console(crm(tmp_path_factory.mktemp("visits"))) as running:
        yield running


@pytest.fixture
def page(driver, server):
    tab = Page(driver, server.url)
    tab.log_in("root")
    tab.driver.execute_script("sessionStorage.clear()")
    tab.follow("Query")
    yield tab
    assert tab.complaints() == []


def write(page, text):
    page.find("[name=sql]").clear()
    page.find("[name=sql]").send_keys(text)


def test_one_command_lets_its_starter_in_to_read(p, driver):
    p.deliver(1, "id,v\n1,a\n")
    p.run()
    settings = (p.folder / "varve.toml").read_text()
    with p.start("console") as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            tab = Page(driver, link.split("/#")[0])
            driver.get(link[:-1] + "x")
            assert "login-failed" in tab.find(".problem").text
            driver.get(link)
            tab.find("nav.menu")
            assert "password" not in driver.current_url
            tab.open("query?sql=FROM s.t")
            assert tab.rows() == [["1", "a"]]
            tab.submit(sql="FROM read_text('varve.toml')")
            assert "not-allowed" in tab.find(".problem").text
        finally:
            process.send_signal(signal.SIGHUP)
    assert process.returncode == 0
    assert (p.folder / "varve.toml").read_text() == settings


def test_an_error_is_pointed_out_in_the_editor(page):
    page.submit(sql="SELECT 'é',\n  nmae FROM crm.people")
    assert "Line 2, column 3: " in page.find(".problem").text
    selected = "const e = arguments[0]; return e.value.slice(e.selectionStart, e.selectionEnd)"
    assert page.driver.execute_script(selected, page.find("textarea")) == "nmae"


def test_sql_that_has_not_run_outlasts_back_a_reload_and_the_visit(page):
    page.submit(sql="SELECT 1")
    write(page, "SELECT 2")
    page.open("query?sql=SELECT 3")
    page.submit()
    page.driver.back()
    page.settle()
    assert (page.value("sql"), page.rows()) == ("SELECT 2", [["1"]])
    page.driver.delete_all_cookies()
    page.reload()
    page.submit(user="root", password=PASSWORD)
    assert page.value("sql") == "SELECT 2"


@pytest.mark.parametrize("logs_out", [True, False])
def test_the_next_user_gets_nothing_of_the_last_ones_sql(page, logs_out):
    page.submit(sql="SELECT 'secret'")
    page.follow("Overview")
    page.follow("Query")
    page.submit()
    page.click("#log-out") if logs_out else (page.driver.delete_all_cookies(), page.reload())
    page.submit(user="ana", password=PASSWORD)
    page.find("nav.menu")
    for step in (lambda: None, page.driver.back, page.driver.back, lambda: page.follow("Query")):
        step()
        page.settle()
        assert "secret" not in page.driver.current_url + page.driver.page_source


def test_a_download_is_of_the_rows_on_the_screen(page, downloads):
    page.submit(sql="SELECT 1 AS a")
    write(page, "SELECT 2 AS a")
    page.click("#csv")
    page.wait((downloads / "varve.csv").exists)
    assert (downloads / "varve.csv").read_text() == "a\n1\n"


def test_a_download_outlasts_its_page_and_says_why_it_ends(page):
    page.submit(sql=SLOW)
    page.click("#csv")
    page.submit(sql=FAILS_LATE)
    page.follow("Overview")
    assert page.texts(".tray b") == ["Downloading…"]
    page.click(".tray button")
    page.wait(lambda: "was cancelled" in page.texts(".tray b")[0])
    page.driver.back()
    page.click("#csv")
    assert "Could not convert string 'x'" in page.find(".tray .problem").text


def test_firefox_downloads_too(server, tmp_path):
    with start_firefox(tmp_path) as firefox:
        tab = Page(firefox, server.url)
        tab.log_in("ana")
        tab.open("query?sql=SELECT name FROM crm.people ORDER BY id")
        tab.click("#csv")
        file = tmp_path / "varve.csv"
        tab.wait(lambda: file.exists() and file.read_text() == "name\nZoë\nCy\n")


def test_a_day_as_a_system_time_is_its_end_and_says_so(page, server):
    today = server.p.last_commit()[:10]
    page.submit(sql="SELECT count(*) FROM crm.people", system_time=f" {today} ", valid_time="NOW")
    assert (page.value("system_time"), page.rows()) == (f"{today} 23:59:59.999999", [["3"]])


def test_a_long_cell_is_clipped_until_it_is_asked_for(page):
    page.submit(sql="SELECT repeat('ab', 500)")
    assert page.rows() == [["ab" * 100 + "…"]]
    page.click("td button")
    assert page.rows() == [["ab" * 500]]


def test_on_a_phone_the_menu_opens_from_the_keyboard(page):
    page.driver.set_window_size(500, 800)
    try:
        assert page.find("nav.menu").rect["height"] < 80
        page.find(".toggle").send_keys(Keys.ENTER)
        for key in (Keys.TAB, Keys.ENTER):
            page.driver.switch_to.active_element.send_keys(key)
        page.settle()
        assert page.texts("h1") == ["Overview"]
        assert page.find("nav.menu").rect["height"] < 80
    finally:
        page.driver.set_window_size(1280, 900)


def test_advice_names_the_narrow_grant_as_soon_as_it_is_gone(tmp_path, driver):
    with Console(crm(tmp_path)) as server:
        tab = Page(driver, server.url)
        tab.log_in("root")
        edit(server.p, '"varve/*"', '"varve/commits"')
        server.wait_for("reloaded")
        tab.follow("Lineage")
        assert '"varve/lineage"' in tab.find(".empty").text


def test_over_https_with_the_history_on_s3(tmp_path, driver):
    p = S3Project(tmp_path)
    (tmp_path / "varve.toml").write_text(p.top + CONFIG[CONFIG.index("\n[tables") :])
    for n in (1, 2):
        p.deliver(
            n, f"id,name,region,balance,born,order\n1,Zoë,emea,{n},,x\n", "people.0.csv", "crm"
        )
    p.run()
    certificate = make_certificate(tmp_path)
    with Console(p, "--tls-cert", certificate, "--tls-key", tmp_path / "key.pem") as server:
        assert server.url.startswith("https://")
        tab = Page(driver, server.url)
        tab.log_in("root")
        tab.follow("crm/people")
        tab.follow("What this day changed")
        assert tab.rows()[0][:3] == ["update", "1", "1.00 2.00"]

        tab.follow("Query")
        write(tab, "FROM crm.people SELECT ")
        tab.driver.find_element("xpath", "//summary[.='people']").click()
        tab.driver.find_element("xpath", "//details[@open]//button[.='order']").click()
        tab.submit()
        assert tab.rows() == [["x"]]
