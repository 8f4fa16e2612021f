"""Settings for a team: variables, included files, and another file in place of varve.toml."""

import json
import shutil

import pytest
from project import wait_until
from served import CONFIG, Server, crm

TABLE = '[tables."s/t"]\nkey = ["id"]\n'
PLACES = 'lake = "lake"\nhistory = "history"\n'


def write(p, **files):
    for name, text in files.items():
        path = p.folder / f"{name.replace('__', '/')}.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def test_a_place_comes_from_the_environment_or_its_default(p):
    write(p, varve='lake = "${LAKE:-lake}"\nhistory = "${ROOT}/history"\n' + TABLE)
    p.deliver(1, "id,v\n1,a\n")
    for unset in [{}, {"ROOT": ""}]:
        p.env |= unset
        assert "varve.toml:2: 'history' needs the environment variable ROOT" in p.run(status=2)
    p.env["ROOT"] = str(p.folder / 'a "b" ${c}')
    p.run()
    assert (p.folder / 'a "b" ${c}/history/s/t').is_dir() and p.rows() == [("1", "a")]


def test_sql_is_never_read_for_variables(p):
    p.configure('key = ["id"]\nskip_rows = "v = \'${V}\'"')
    p.env["V"] = "a"
    p.deliver(1, "id,v\n1,a\n2,${V}\n")
    p.run()
    assert p.rows() == [("1", "a")]


COMMANDS = [
    "run --json",
    "check --json",
    "status",
    "ls",
    "verify --replicas",
    "replicate",
    "compact --plan --grace 0s",
    "erase s/t --key id=1 --plan",
    "sql FROM(s.t)",
]


@pytest.mark.parametrize("broken", ["LAKE", "HISTORY", "REPLICA", "EVENTS"])
@pytest.mark.parametrize("value", ["{}/hunter2/a", "ftp://ana:hunter2@hunter2/x"])
def test_no_message_shows_a_value(p, broken, value):
    top = 'lake = "${LAKE:-lake}"\nhistory = "${HISTORY:-history}"\n'
    top += '[openlineage]\nfile = "${EVENTS:-events}"\n'
    top += '[[replicas]]\nurl = "${REPLICA:-replica}"\nregion = "far"\n'
    write(p, varve=top + TABLE)
    (p.folder / "hunter2").write_text("This is no folder.")
    p.deliver(1, "id,v\n1,a\n")
    p.env[broken] = value.format(p.folder)
    said = ""
    for command in COMMANDS:
        done = p.varve(*command.split(), status=None)
        said += done.stderr + (done.stdout if "--json" in command else "")
    assert f"${{{broken}}}" in said or "only to a local file" in said
    assert "hunter2" not in said


def test_a_password_that_is_no_verifier_is_not_shown(p):
    write(p, varve=PLACES + TABLE + '[users.ana]\nroles = ["r"]\npassword = "${PASSWORD}"\n')
    p.env["PASSWORD"] = "hunter2"
    said = p.varve("serve", "--postgres", "127.0.0.1:0", status=2).stderr
    assert "varve.toml:" in said and "hunter2" not in said


GRANT = '[[grants]]\nrole = "r"\ntable = "s/t"\ncolumns = ["{}"]\n'


def test_included_files_add_up_and_errors_name_them(p):
    top = 'include = ["tables/*.toml", "access.toml"]\n' + PLACES + GRANT.format("id")
    write(p, varve=top, tables__t=TABLE, access='[users.ana]\nroles = ["r"]\n' + GRANT.format("v"))
    p.deliver(1, "id,v,w\n1,a,b\n")
    p.run()
    assert p.rows("*", "--as", "ana") == [("1", "a")]
    assert "(access.toml:3)" in p.varve("grants", "ana").stdout

    write(p, tables__u=TABLE)
    assert "tables/u.toml:1: 's/t' is also in tables/t.toml:1" in p.run(status=2)
    write(p, tables__u='[tables."s/u"]\nkye = ["id"]\n')
    assert "tables/u.toml:2:" in p.run(status=2)
    (p.folder / "access.toml").unlink()
    assert "no file matches 'access.toml'" in p.run(status=2)


def test_config_picks_a_file_whose_paths_start_from_its_own_folder(p):
    write(p, teams__test='lake = "../lake"\nhistory = "own"\n' + TABLE)
    p.deliver(1, "id,v\n1,a\n")
    p.varve("--config", "teams/test.toml", "run")
    assert (p.folder / "teams/own/s/t").is_dir() and not (p.folder / "history").exists()
    assert p.rows("id", "--config", "teams/test.toml") == [("1",)]
    assert "no nothing.toml" in p.run("--config", "nothing.toml", status=2)

    p.varve("init", "lake", "--config", "new.toml")
    plan = json.loads(p.varve("run", "--plan", "--json", "--config", "new.toml").stdout)
    assert plan["tables"][0]["inserted"] == 1


def test_a_server_reloads_an_included_file(tmp_path):
    p = crm(tmp_path)
    write(p, varve='include = ["more/*.toml"]\n' + CONFIG)
    with Server(p) as server, server.connect("ana") as ana:
        count = "SELECT count(*) FROM crm.people"
        assert ana.execute(count).fetchone() == (2,)
        write(p, more__ana='[[grants]]\nrole = "emea"\ntable = "crm/people"\n')
        wait_until(lambda: ana.execute(count).fetchone() == (3,))
        shutil.rmtree(p.folder / "more")
        wait_until(lambda: ana.execute(count).fetchone() == (2,))


def test_sparks_executors_get_the_included_files_and_the_variables(p):
    top = 'include = ["tables/*.toml"]\nlake = "lake"\nhistory = "${HISTORY}"\n'
    write(p, other=top, tables__t=TABLE)
    p.env["HISTORY"] = "kept"
    p.deliver(1, "id,v\n1,a\n")
    p.run("--config", "other.toml", "--engine", "spark", "--master", "local[1]")
    assert p.rows("v", "--config", "other.toml") == [("a",)] and (p.folder / "kept/s/t").is_dir()


def test_init_proposes_for_the_lake_of_the_settings_and_keeps_its_variable(p):
    write(p, varve='lake = "${LAKE}"\nhistory = "history"\n')
    p.deliver(1, "id,v\n1,a\n")
    assert "variable LAKE" in p.varve("init", "--print", status=2).stderr
    p.env["LAKE"] = str(p.lake.rename(p.folder / "moved"))
    proposed = p.varve("init", "--print").stdout
    assert 'lake = "${LAKE}"' in proposed and '[tables."s/t"]' in proposed
