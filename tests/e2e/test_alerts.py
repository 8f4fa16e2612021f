"""Alerts: one when a trouble starts and one when it ends, whatever becomes of the receiver."""

import datetime as dt
import http.server
import json
import shutil
import sys
import threading

import pytest
from project import day, wait_until
from streaming import dataset, running

SECRET = "hunter2hunter2"
GOOD, BAD = "id,v\n1,a\n", "id,v\nalice,a\nalice,b\n"


class Receiver(http.server.ThreadingHTTPServer):
    """`heard` has every alert that came, and `taken` those that were answered with success."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.heard, self.taken, self.status = [], [], 200
        self.is_awake = threading.Event()
        self.is_awake.set()

    def told(self):
        return [(alert["event"], alert["state"], alert["delivery"]) for alert in self.taken]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append(alert)
        if not self.server.is_awake.is_set():
            self.server.is_awake.wait()
            return
        if self.server.status == 200:
            self.server.taken.append(alert)
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def receiver(p):
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        p.env["HOOK"] = f"http://127.0.0.1:{server.server_port}/{SECRET}"
        configure(p)
        yield server
        server.is_awake.set()
        server.shutdown()


def configure(p, table="", alert=""):
    p.configure(f'key = ["id"]\n{table}\n[[alerts]]\nwebhook = "${{HOOK}}"\n{alert}')


def test_a_refusal_is_told_once_and_so_is_its_end(p, receiver):
    p.deliver(1, BAD)
    p.run("--plan", status=1)
    p.varve("check", status=1)
    assert receiver.heard == []
    p.run(status=1)
    p.deliver(1, BAD + "alice,c\n", "t.1.csv")
    p.run(status=1)
    p.deliver(1, GOOD, "t.2.csv")
    p.run()
    p.run()
    assert receiver.told() == [("refused", "firing", day(1)), ("refused", "resolved", day(1))]
    start, end = receiver.taken
    assert (start["table"], start["code"]) == ("s/t", "repeated-key")
    assert start["trouble"] == end["trouble"] and start["id"] != end["id"]
    assert "t.0.csv:3" in start["text"] and "alice" not in json.dumps(receiver.heard)


def test_a_receiver_that_fails_stalls_and_recovers_loses_nothing(p, receiver):
    configure(p, alert='timeout = "500ms"')
    receiver.status = 500
    p.deliver(1, BAD)
    said = p.run(status=1)
    assert "alert-not-sent" in said and "500" in said and SECRET not in said
    receiver.is_awake.clear()
    p.deliver(1, GOOD, "t.1.csv")
    assert "alert-not-sent" in p.run()
    assert p.rows() == [("1", "a")] and receiver.taken == []
    receiver.is_awake.set()
    receiver.status = 200
    assert "alert-not-sent" not in p.run()
    assert receiver.told() == [("refused", "firing", day(1)), ("refused", "resolved", day(1))]
    assert len({alert["id"] for alert in receiver.heard}) == 2
    assert not any(SECRET in path.read_text("latin-1") for path in p.folder.glob("history/*/*/*.*"))


def test_a_load_goes_on_while_the_receiver_stalls_and_a_kill_only_repeats(p, receiver):
    configure(p, alert='timeout = "10m"')
    receiver.is_awake.clear()
    p.deliver(1, BAD)
    with p.start("run", "--watch", "--interval", "50ms") as process:
        wait_until(lambda: receiver.heard, process)
        p.deliver(2, GOOD)
        wait_until(lambda: p.rows("id") == [("1",)], process)
        process.kill()
    receiver.is_awake.set()
    p.run(status=1)
    assert receiver.heard == receiver.taken * 2 and len(receiver.taken) == 1


def test_a_watch_tells_of_an_overdue_file_and_tries_again_by_itself(p, receiver):
    due = dt.datetime.now(dt.UTC) + dt.timedelta(seconds=4)
    today = (due.date() - dt.date(2019, 12, 31)).days
    configure(p, f'expect_by = "{due:%H:%M:%S}"')
    p.deliver(today - 1, GOOD)
    p.run()
    receiver.status = 503
    with running(p, "run", "--watch", "--interval", "50ms") as process:
        wait_until(lambda: receiver.heard, process)
        assert dt.datetime.now(dt.UTC) >= due.replace(microsecond=0)
        receiver.status = 200
        wait_until(lambda: receiver.taken, process)
        p.deliver(today, GOOD)
        wait_until(lambda: len(receiver.taken) == 2, process)
    assert receiver.told() == [("overdue", state, day(today)) for state in ("firing", "resolved")]


@pytest.mark.parametrize("mode", ["snapshot", "changes"])
def test_a_restatement_is_a_load_that_changed_a_loaded_day(p, receiver, mode):
    p.configure(f'key = ["id"]\nmode = "{mode}"')
    p.deliver(1, GOOD)
    p.run()
    p.deliver(1, "id,v\n1,old\n", "t.1.csv")
    p.run()
    configure(p, f'mode = "{mode}"')
    p.deliver(1, "v,id\nold,1\n", "t.2.csv")
    p.deliver(3, "id,v\n1,c\n")
    p.run()
    p.varve("rebuild")
    assert receiver.heard == []
    p.deliver(3, "id,v\n1,d\n", "t.1.csv")
    p.run()
    p.run()
    assert receiver.told() == [("restated", "firing", day(3))]


def test_a_warning_stands_until_its_guard_passes(p, receiver):
    guard = "name = 'short'\nsql = 'SELECT max(length(v)) < 2 FROM new'\non_fail = 'warn'"
    configure(p, f'[[tables."s/t".guards]]\n{guard}')
    for n, v in enumerate(["long", "a", "longer"], 1):
        p.deliver(n, f"id,v\n1,{v}\n")
    p.run()
    p.run()
    assert receiver.told() == [
        ("warned", "firing", day(1)),
        ("warned", "resolved", day(1)),
        ("warned", "firing", day(3)),
    ]
    p.deliver(4, GOOD)
    p.run()
    assert receiver.told()[3:] == [("warned", "resolved", day(3))]


def test_a_replica_that_is_behind(p, receiver):
    configure(p, '[[replicas]]\nurl = "far/away"\nregion = "r"')
    (p.folder / "far").write_text("in the way")
    p.deliver(1, GOOD)
    p.run()
    p.run()
    p.varve("status", "--fail-on", "replica-behind", status=1)
    (p.folder / "far").unlink()
    p.run()
    assert receiver.told() == [("replica-behind", state, None) for state in ("firing", "resolved")]


def test_a_failed_task_and_a_lake_that_is_gone(p, receiver):
    read, manifest = {"directory": "."}, {"fileContents": "rows.csv"}
    path = dataset(p, "LOCAL", read, manifest)
    p.varve("ingest", path, status=1)
    p.varve("status", "--fail-on", "task-failed", status=1)
    (p.folder / "rows.csv").write_text(GOOD)
    p.varve("redrive", "d")
    shutil.rmtree(p.lake)
    p.run(status=2)
    assert [(alert["event"], alert["state"], alert["code"]) for alert in receiver.taken] == [
        ("task-failed", "firing", "missing-file"),
        ("task-failed", "resolved", "missing-file"),
        ("task-failed", "firing", "no-lake"),
    ]


def test_a_command_gets_the_alert_on_stdin_and_no_shell(p):
    script = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read()); print('noise')"
    command = json.dumps([sys.executable, "-c", script, "$HOME; x"])
    other = '[tables."u/t"]\nkey = ["id"]'
    p.configure(f'key = ["id"]\n{other}\n[[alerts]]\ntables = ["u/*"]\ncommand = {command}')
    p.deliver(1, BAD)
    p.deliver(1, BAD, source="u")
    assert json.loads(p.varve("run", "--json", status=1).stdout)["tables"]
    assert json.loads((p.folder / "$HOME; x").read_text())["table"] == "u/t"


@pytest.mark.parametrize(
    "section",
    [
        "on = ['refused']",
        "on = ['refuse']\ncommand = ['x']",
        "tables = ['v/*']\ncommand = ['x']",
        f"webhook = 'ftp://{SECRET}'",
    ],
)
def test_a_wrong_section_is_a_fault_of_the_settings(p, section):
    p.configure(f'key = ["id"]\n[[alerts]]\n{section}')
    said = p.run(status=2)
    assert "bad-config" in said and SECRET not in said
