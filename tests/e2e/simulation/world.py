"""The project on disk, the model beside it, and the ways in which a command can be run."""

import json
import shutil
import time
from dataclasses import dataclass

import spark_stand_in
from project import Project
from served import PASSWORD, verifier

from simulation.downstream import VIEWS, Consumer
from simulation.endpoint import Endpoint
from simulation.model import Model, Refused
from simulation.schema import Schema, instant


@dataclass
class Grant:
    """Of the user ana. Its columns are the model's, with the names that varve.toml gives them."""

    names: dict
    team: str | None  # The one whose rows it leaves out.
    masks: dict
    hidden: str | None

    def settings(self, table):
        name = self.names.get
        masks = ", ".join(f'{name(column)} = "{mask}"' for column, mask in self.masks.items())
        text = f'[users.ana]\nroles = ["r"]\npassword = "{verifier(PASSWORD)}"\n'
        text += f'[[grants]]\nrole = "r"\ntable = "s/{table}"\n'
        text += f"mask = {{ {masks} }}\n"
        if self.team:
            text += f"rows = \"{name('team')} IS DISTINCT FROM '{self.team}'\"\n"
        if self.hidden:
            shown = [name(column) for column in self.names if column != self.hidden]
            text += f"columns = {json.dumps(shown)}\n"
        return text


class World:
    def __init__(self, rng, folder):
        self.rng, self.log = rng, []
        self.project = Project(folder)
        self.folder = self.project.folder
        self.on_spark = spark_stand_in.install(self.project, ranges=2)
        self.endpoint = Endpoint(self.project)
        self.schema = Schema(rng)
        self.model = Model(self.schema)
        self.site = self.folder  # It holds the lake and the history.
        self.replica = self.folder / "site-1" if rng.random() < 0.4 else None
        self.alerts = self.folder / "alerts.jsonl"
        self.published_view = rng.choice([None, *VIEWS])
        self.is_refreshed = self.is_place_down = False
        self.edition = 0  # Of the view r/v.
        self.grant = None
        self.horizon = None  # That `retain` stands for.
        self.saved_caches = None
        self.datasets = {}  # For each that has been ingested, the lines of its manifest.
        self.next_steps = []  # Those that are likeliest to go wrong after the last one.

        # Kept by the checks: what each commit was seen to hold, and the last run's refusals.
        self.commits = {}
        self.refusals = {}
        self.consumer, self.marks, self.last_published = Consumer(), {}, []
        self.markers_in = {}
        self.may_lack_records = False
        self.is_shared = False
        self.configure()

    @property
    def name(self):
        return f"s/{self.schema.table}"

    @property
    def history(self):
        return self.site / "history" / self.name

    def settings(self):
        """The text of each settings file. A team's are in several, and name no place."""
        site = "${SITE}" if self.is_shared else self.site
        places = f'lake = "{site}/lake"\nhistory = "{site}/history"\n'
        if self.replica:
            places += f'[[replicas]]\nurl = "{self.replica}"\nregion = "elsewhere"\n'
        if self.schema.has_alerts:
            places += f'[[alerts]]\ncommand = ["tee", "-a", "{self.alerts.name}"]\n'
        if self.published_view:
            places += f'[[publish]]\ntable = "{self.name}"\nurl = "published"\n'
            places += f'view = "{self.published_view}"\n'
        view = f"SELECT *, {self.edition} AS edition FROM s.{self.schema.table}"
        table = f'[views."r/v"]\nsql = "{view}"\n' + self.schema.settings()
        grant = self.grant.settings(self.schema.table) if self.grant else ""
        if not self.is_shared:
            return {"varve.toml": places + table + grant}
        top = 'include = ["*.part.toml"]\n' + places
        return {"varve.toml": top, "table.part.toml": table, "grant.part.toml": grant}

    def configure(self, change=None):
        self.log += [change] if change else []
        self.project.env["SITE"] = str(self.site)
        for name, text in self.settings().items():
            (self.folder / name).write_text(text)

    def varve(self, *args, status=0):
        self.log.append(" ".join(map(str, ["varve", *args])))
        done = self.project.varve(*args, status=status)
        self.is_refreshed = args[0] in ("run", "rebuild") and not self.is_place_down
        assert not self.is_shared or f"{self.site}/history" not in done.stderr, done.stderr
        return done

    def disturbed(self, *args, status=0):
        """Runs a command to its end, perhaps after the same was killed, or beside others."""
        chance, delay = self.rng.random(), self.rng.uniform(0.015, 0.06)
        rivals = [["run"], self.rng.choice([["run"], ["compact"], args])]
        if chance < 0.2:
            self.log.append("the next is killed once")
            with self.project.start(*args) as process:
                time.sleep(delay)
                process.kill()
        elif chance < 0.35 and args == ("run", "--json"):
            self.log.append(f"the next comes after a race of {rivals}")
            for process in [self.project.start(*rival) for rival in rivals]:
                said = process.communicate()[1]
                assert process.returncode in (0, 1), said
        return self.varve(*args, status=status)

    def run(self, *, accept=None, withdraw=None, rebuild=False):
        """Runs the program and the model, which must refuse the same days for the same causes."""
        args = ["rebuild" if rebuild else "run", "--json"]
        for option, day in [("--accept", accept), ("--withdraw", withdraw)]:
            args += [option, f"{self.name}@{day.date()}"] if day else []
        chance = self.rng.random()
        if chance < 0.1:
            args += ["--memory-limit", "128MB"]
        elif chance < 0.2 and not rebuild:
            args += self.on_spark
        done = self.disturbed(*args, status=None)
        assert done.returncode in (0, 1), done.stderr
        [report] = json.loads(done.stdout)["tables"]
        refused = {instant(one["delivery"]): one["code"] for one in report["refused"]}
        before_horizon = [day for day, code in refused.items() if code == "before-horizon"]
        self.model.horizon = self.model.horizon or (self.horizon if before_horizon else None)
        try:
            expected = self.model.run(
                accept=accept, withdraw=withdraw, rebuild=rebuild, before_horizon=before_horizon
            )
        except Refused as fault:
            assert report["error"] and report["error"]["code"] in fault.args, (fault, done.stderr)
            return
        assert not report["error"], done.stderr
        assert ("not up to date" in done.stderr) == self.is_place_down, done.stderr
        assert refused.keys() == expected.keys(), (expected, done.stderr)
        assert all(code in expected[day] for day, code in refused.items()), (expected, done.stderr)
        assert done.returncode == bool(refused)
        self.refusals = refused
        if self.schema.has_alerts:
            self.check_alerts()

    def check_alerts(self):
        """What the receiver takes to be refused is refused, and it has heard no value of a row."""
        text = self.alerts.read_text() if self.alerts.exists() else ""
        firing = {}
        for alert in {one["id"]: one for one in map(json.loads, text.splitlines())}.values():
            if alert["state"] == "firing":
                firing[alert["trouble"]] = alert
            else:
                del firing[alert["trouble"]]
        days = [instant(one["delivery"]) for one in firing.values() if one["event"] == "refused"]
        assert sorted(days) == sorted(self.refusals) and "secret-" not in text, text

    def forget_caches(self):
        shutil.rmtree(self.history / "_varve", ignore_errors=True)
        self.refusals = {}
