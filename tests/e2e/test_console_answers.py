"""What the console says of deliveries, changes, tasks and lineage, on a lake with a long life."""

import datetime as dt
import json

import pytest
from console import Console, Page
from project import Project, day
from selenium.webdriver.support.select import Select
from served import PASSWORD, verifier

CONFIG = f"""
lake = "lake"
history = "history"

[tables."s/t"]
key = ["id"]
parts = 2
guards = [{{ name = "few rows", sql = "SELECT count(*) < 2 FROM new", on_fail = "warn" }}]

[tables."s/late"]
key = ["id"]
expect_every = "1d"
pull = {{ url = "exports", name = "late_%Y%m%d.csv" }}

[tables."s/timed"]
key = ["id"]
mode = "changes"
time = "at"
columns = {{ id = "bigint", at = "timestamp" }}

[tables."s/bad"]
mode = "append"
max_bad_records = 1000
columns = {{ n = "bigint" }}

[tables."s/worse"]
key = ["id"]

[[publish]]
table = "s/timed"
url = "published"

[[alerts]]
on = ["overdue"]
command = ["false"]

[views]
"r/first" = {{ sql = "SELECT id, v FROM s.timed" }}
"r/skips" = {{ sql = "SELECT f.id, t.at FROM r.first f JOIN s.timed t USING (id)" }}
"r/turned" = {{ sql = "FROM s.late PIVOT (count(*) FOR v IN ('a'))" }}
"r/broken" = {{ sql = "SELECT nothing FROM s.t" }}

[users.owner]
roles = ["all"]
password = "{verifier(PASSWORD)}"

[[grants]]
role = "all"
table = "s/*"

[[grants]]
role = "all"
table = "varve/*"
"""
USERS = CONFIG[CONFIG.index("[users.owner]") :]


def deliver_part(p, n, part):
    stamp = day(n).replace("-", "")
    p.deliver(n, f"id,v\n{part},{n}\n", f"t.0.{stamp}00000{part}.csv")


@pytest.fixture(scope="module")
def server(tmp_path_factory, today):
    """s/t: 2 is withdrawn, 3 waits for a part, 4 is missing, and 5 came after the last run."""
    p = Project(tmp_path_factory.mktemp("answers"))
    (p.folder / "varve.toml").write_text(CONFIG)
    for n, part in [(n, part) for n in (1, 2, 6, 400) for part in (1, 2)] + [(3, 1)]:
        deliver_part(p, n, part)
    (p.folder / "exports").mkdir()
    (p.folder / f"exports/late_{today - dt.timedelta(3):%Y%m%d}.csv").write_text("id,v\n1,a\n")
    for n in (1, 2):
        rows = "".join(f"{i},{day(n)} 10:00,{n}\n" for i in range(600))
        p.deliver(n + 1, "id,at,v\n" + rows, "timed.0.csv")
    for n in range(1, 4):
        p.deliver(n, "n\n" + "x\n" * 90, "bad.0.csv")
    p.deliver(1, "id\n1\n1\n", "worse.0.csv")
    p.run("--pull", status=1)
    p.run("--withdraw", f"s/t@{day(2)}", "--reason", "a test", status=1)
    p.varve("mark", "first day", "--valid-time", f"{day(1)} 23:00")
    for part in (1, 2):
        deliver_part(p, 5, part)
    with Console(p) as running:
        yield running


@pytest.fixture
def page(driver, server):
    tab = Page(driver, server.url)
    tab.log_in("owner")
    yield tab
    assert tab.complaints() == []


def test_each_day_has_one_state_which_is_that_of_the_status(page, server):
    page.open(f"deliveries?table=s/t&day={day(3)}")
    expected = ["loaded", "withdrawn", "waiting", "missing", "pending", "loaded"]
    assert page.texts(".day .badge")[0] == "waiting"
    assert f"--accept s/t@{day(3)}" in page.find(".day .next").text
    cells = [page.find(f"[data-day='{day(n)}']") for n in range(1, 7)]
    assert [cell.get_attribute("data-state") for cell in cells] == expected
    listed = "SELECT state FROM varve.deliveries WHERE table_name = 's/t' ORDER BY delivery LIMIT 6"
    assert server.p.sql(listed) == [(state,) for state in expected]

    status = json.loads(server.p.varve("status", "s/t", "--json").stdout)["tables"][0]
    counts = "SELECT waiting, pending, missing_days FROM varve.freshness WHERE table_name = 's/t'"
    assert server.p.sql(counts) == [(1, 1, len(status["missing_days"]))]


def test_overdue_days_follow_the_last_delivery(page, today):
    page.open(f"deliveries?table=s/late&day={today - dt.timedelta(1)}")
    assert "2 overdue" in page.texts(".title .badge")
    assert "varve run --pull" in page.find(".day .next").text


@pytest.mark.parametrize("hours_ago", [None, 3, 60])
def test_whatever_the_status_calls_overdue_is_on_the_calendar(p, hours_ago):
    p.configure('key = ["id"]\nvalid_time = "timestamp"\nexpect_every = "1h"')
    p.lake.mkdir(exist_ok=True)
    if hours_ago:
        time = dt.datetime.now(dt.UTC) - dt.timedelta(hours=hours_ago)
        (p.folder / "t.csv").write_text("id\n1\n")
        when = "--date", f"{time:%F}", "--time", f"{time:%Y%m%d%H%M%S}"
        p.varve("put", p.folder / "t.csv", "s/t", *when)
    p.run()
    assert "overdue" in p.varve("status", status=1).stdout
    days = p.sql("SELECT delivery::DATE FROM varve.deliveries WHERE state = 'overdue'")
    assert 1 <= len(days) == len(set(days)) <= (4 if hours_ago == 60 else 2)


def test_a_withdrawn_day_that_cannot_be_accepted_is_refused(p):
    p.deliver(1, "id\n1\n1\n")
    p.run("--withdraw", f"s/t@{day(1)}")
    assert p.sql("SELECT state FROM varve.deliveries") == [("withdrawn",)]
    p.run("--accept", f"s/t@{day(1)}", status=1)
    assert p.sql("SELECT state, code FROM varve.deliveries") == [("refused", "repeated-key")]
    assert "1 refused" in p.varve("status").stdout


def test_a_corrected_hour_leads_to_its_own_instant(p, driver):
    p.configure('key = ["id"]\nvalid_time = "timestamp"\n' + USERS)
    for name, value in [("0.20200101010000", 1), ("0.20200101020000", 2), ("1.20200101010000", 3)]:
        p.deliver(1, f"id,v\n1,{value}\n", f"t.{name}.csv")
        p.run()
    with Console(p) as server:
        tab = Page(driver, server.url)
        tab.log_in("owner")
        tab.follow("s/t")
        tab.follow("What the correction changed")
        assert tab.rows() == [["update", "1", "1 3"]]
        tab.follow("Deliveries")
        tab.follow("Every belief that its load changed")
        assert [(row[1], row[-1]) for row in tab.rows()] == [("1", "retract"), ("3", "assert")]


def test_the_address_holds_the_year_and_the_day(page):
    page.follow("s/t")
    assert page.texts(".years .chosen") == ["2021"]
    page.click(".years [value='2020']")
    page.click(f"[data-day='{day(1)}']")
    page.reload()
    assert page.texts(".years .chosen, .days .chosen") == ["2020", "1"]
    assert page.texts(".guards li") == ["failedfew rows"]


def test_a_day_of_rows_with_their_own_times_has_a_diff_that_goes_on(page):
    """Each file holds the rows of the day before it."""
    page.open(f"deliveries?table=s/timed&day={day(3)}")
    page.follow("What this day changed")
    assert "600 updated" in page.texts(".title .badge")
    assert len(page.rows()) == 500
    page.click("[name=next]")
    page.reload()
    assert [row[1] for row in page.rows()] == [str(i) for i in range(500, 600)]
    assert page.texts(".pager .note") == ["501 to 600 of 600"]


def test_a_day_of_rows_with_their_own_times_leads_to_its_own_versions(page):
    page.open(f"deliveries?table=s/timed&day={day(3)}")
    assert f"Its rows are dated {day(2)}." in page.texts(".day")[0]
    page.follow("Only the versions from this day's files")
    file = f"s/{day(3).replace('-', '/')}/timed.0.csv"
    assert page.rows() and all(file in row for row in page.rows())


def test_a_side_of_a_diff_may_be_a_mark(page):
    page.open(f"diff?table=s/timed&from={day(5)}&to={day(6)}")
    page.submit(from_mark="first day")
    assert page.value("from") == page.value("to") == ""
    page.submit(to=" now ")
    assert "600 updated" in page.texts(".title .badge")


def test_errors_have_a_total_pages_and_filters(page):
    page.follow("Tasks and errors")
    assert page.texts("#errors .pager .note") == ["1 to 200 of 271"]
    page.click("#errors [name=next]")
    assert len(page.rows("#errors")) == 71
    Select(page.find("[name=of]")).select_by_value("s/worse")
    page.settle()
    page.reload()
    assert [row[0] for row in page.rows("#errors")] == ["refused"]


def test_no_errors_does_not_mean_that_all_has_loaded(p, driver):
    p.configure('key = ["id"]\n' + USERS)
    p.deliver(1, "id\n1\n")
    with Console(p) as server:
        tab = Page(driver, server.url)
        tab.log_in("owner")
        tab.follow("Tasks and errors")
        assert tab.texts("main li") == ["s/t has 1 delivery still to load."]


def test_the_overview_has_alerts_pulls_published_places_and_marks(page):
    assert page.texts("main h2") == ["Freshness", "Alerts", "Pulls", "Published", "Marks"]
    *tables, alert, pull, place, mark = page.rows()
    assert ["s/t", "1 waiting1 pending3 warned"] in [row[:2] for row in tables]
    assert (alert[0], alert[-1]) == ("overdue", "not yet")
    assert pull[0] == "s/late" and "exports" in pull[1] and pull[2] == "1"
    assert (place[0], place[3]) == ("s/timed", "up to date")
    page.follow(mark[0])
    page.submit(sql="SELECT DISTINCT v FROM s.timed")
    assert page.rows() == [["1"]]


def test_lineage_goes_on_through_a_pivot_and_warns_of_a_broken_view(page):
    page.follow("Lineage")
    page.click(".warnings summary")
    assert "r.broken is broken" in page.find(".problem").text
    page.find("[name=find]").send_keys("turned")
    assert sorted(page.texts(".box .name title")) == ["r/turned", "s/late"]
    column = page.texts(".column title").index("s/late.v")
    page.driver.find_elements("css selector", ".column")[column].send_keys(" ")
    page.reload()
    assert page.texts(".column.chosen title") == ["s/late.v"]
    assert {row[0].split(".")[0] for row in page.rows()} == {"r/turned"}


def test_no_line_of_lineage_passes_behind_a_box(page):
    page.open("lineage?of=r/skips&column=at")
    crossings = """const boxes = [...document.querySelectorAll(".box > rect")];
        return [...document.querySelectorAll(".edge")].map((edge) => {
          const steps = Array.from({ length: 49 }, (_, i) => (i + 1) / 50 * edge.getTotalLength());
          const points = steps.map((at) => edge.getPointAtLength(at));
          return points.some((point) => boxes.some((box) => box.isPointInFill(point)));
        })"""
    assert set(page.driver.execute_script(crossings)) == {False}
    assert page.find(".details .card").rect["y"] < page.driver.get_window_size()["height"]
