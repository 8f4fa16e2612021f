"""`continues` takes a history over, and `drop` ends one."""

import json
import shutil
import threading

import pytest
from on_s3 import anywhere, proxy, s3p  # noqa: F401
from project import Project

REPLICA = '\n[[replicas]]\nurl = "replica"\nregion = "elsewhere"\n'


def list_as(p, name, settings=""):
    """Gives the project's only table another name."""
    path = p.folder / "varve.toml"
    top = path.read_text().split("[tables.")[0]
    path.write_text(f'{top}[tables."s/{name}"]\nkey = ["id"]\n{settings}')


def load_two_days(p):
    p.deliver(1, "id,v\n1,a\n2,b\n")
    p.deliver(2, "id,v\n1,wrong\n2,b\n")
    p.run("--withdraw", "s/t@2020-01-02")
    p.varve("erase", "s/t", "--key", "id=2", "--reason", "asked")


def test_the_new_name_has_the_system_times_decisions_and_erasures(anywhere):  # noqa: F811
    p = anywhere
    load_two_days(p)
    commits, audit = p.sql("SELECT system_time FROM varve.commits"), p.sql("FROM s.t__audit")
    list_as(p, "u", 'continues = ["t"]')
    assert p.sql("FROM s.u__audit") == audit
    assert "planned: its history is taken over from s/t" in p.run("--plan")
    assert "taken over from s/t" in p.run()
    assert p.sql("SELECT system_time FROM varve.commits") == commits
    p.deliver(3, "id,v\n1,a\n2,b\n", "u.0.csv")
    p.run()
    assert p.sql("FROM s.u__audit") == audit
    p.varve("verify")
    list_as(p, "t")
    assert p.sql("FROM s.t__audit") == []


def test_replicas_and_publications_follow(p):
    p.configure(top='lake = "lake"\nhistory = "history"' + REPLICA)
    load_two_days(p)
    p.varve("publish", "s/t", "out")
    list_as(p, "u", 'continues = ["t"]')
    p.run()
    for root in ["history", "replica/history"]:
        assert [folder.name for folder in (p.folder / root / "s").iterdir()] == ["u"]
    p.varve("verify", "--replicas")
    p.varve("publish", "s/u", "out")


def test_a_watch_with_the_old_settings_starts_no_new_history(p):
    load_two_days(p)
    with p.start("run", "--watch", "--interval", "50ms") as watch:
        try:
            assert any("up to date" in line for line in watch.stderr)
            list_as(p, "u", 'continues = ["t"]')
            p.run()
            p.deliver(3, "id,v\n1,a\n2,b\n")
            assert "table-moved" in next(line for line in watch.stderr if "s/t: failed" not in line)
        finally:
            watch.kill()
    assert not (p.folder / "history/s/t").exists()


@pytest.mark.parametrize("read", ["_delta_log/0", "kind"])
def test_a_load_whose_files_are_moved_from_under_it_says_so(s3p, tmp_path, read):  # noqa: F811
    load_two_days(s3p)
    other = Project(tmp_path / "other")
    other.env |= s3p.env
    other.configure(top=s3p.top)
    list_as(other, "u", 'continues = ["t"]')
    one_at_a_time = threading.Lock()

    def move_first(request, forward):
        if request.command == "GET" and f"/history/s/t/{read}" in request.path:
            with one_at_a_time:
                other.run()
        return forward()

    with proxy(s3p, move_first):
        assert "table-moved" in s3p.run(status=2)
    assert s3p.bucket.keys("history/s/t/") == []


def test_old_settings_take_a_half_deleted_log_for_a_move_and_not_for_damage(p):
    load_two_days(p)
    list_as(p, "u", 'continues = ["t"]')
    p.run()
    old = shutil.copytree(p.folder / "history/s/u", p.folder / "history/s/t")
    list_as(p, "t")
    *earlier, seal = sorted(old.glob("_delta_log/*.json"))
    for checkpoint in old.glob("_delta_log/*checkpoint*"):
        checkpoint.unlink()
    for commit in earlier:
        commit.unlink()
        assert "table-moved" in p.run(status=2)

    seal.write_text(seal.read_text().replace("varve.moved_from", "other"))
    assert "damaged-log" in p.run(status=1)


def test_a_history_that_came_back_and_lost_its_end_is_damaged(p):
    load_two_days(p)
    for name, earlier in ["ut", "tu"]:
        list_as(p, name, f'continues = ["{earlier}"]')
        p.run()
    max(p.folder.glob("history/s/t/_delta_log/*.json")).unlink()
    assert "damaged-log" in p.run(status=1)


def test_a_dataset_goes_on_feeding_the_renamed_table(d):
    d.dataset(d.many_files(1, 2))
    d.ingest()
    (d.folder / "varve.toml").write_text(
        'lake = "lake"\nhistory = "history"\n[tables."s/u"]\nmode = "append"\ncontinues = ["t"]'
    )
    d.dataset(d.many_files(2, 2), write={"table": "s/u"})
    d.ingest()
    assert d.sql("SELECT count(*), count(DISTINCT id) AS ids FROM s.u") == [(4, 4)]


@pytest.fixture
def both(p):
    """Each name was loaded as a table of its own before the one continued the other."""
    load_two_days(p)
    list_as(p, "u")
    p.deliver(3, "id,v\n1,a\n2,b\n3,c\n", "u.0.csv")
    p.run()
    list_as(p, "u", 'continues = ["t"]')
    for command in ["check", "run"]:
        assert "what was erased from s/t is erased here too" in p.varve(command).stderr
    assert "up to date" in p.run()
    return p


def test_the_erasures_of_a_separate_history_hold_in_the_new_one(both):
    assert both.sql("SELECT DISTINCT id FROM s.u__audit ORDER BY id") == [("1",), ("3",)]
    both.varve("erase", "s/u", "--key", "id=1", "--reason", "asked")
    list_as(both, "t")
    assert both.sql("FROM s.t__audit") == []


def test_a_separate_history_is_named_until_it_is_dropped(both):
    assert "s/t has a history that varve.toml does not use" in both.varve("check").stderr
    both.varve("drop", "s/t", "--reason", "it was continued")
    assert "varve drop" not in both.varve("check").stderr
    both.varve("rebuild")
    assert ("2",) not in both.sql("SELECT id FROM s.u__audit")


def test_drop_deletes_an_unlisted_history_everywhere_and_says_who_did(p):
    p.configure(top='lake = "lake"\nhistory = "history"' + REPLICA)
    load_two_days(p)
    list_as(p, "t2")
    assert json.loads(p.varve("check", "--json").stdout)["unlisted_histories"] == ["s/t"]
    plan = json.loads(p.varve("drop", "s/t", "--plan", "--json").stdout)
    folders = [p.folder / "history/s/t", p.folder / "replica/history/s/t"]
    assert [copy["url"] for copy in plan["copies"]] == list(map(str, folders))
    assert "needs a reason" in p.varve("drop", "s/t", status=2).stderr
    assert all(folder.exists() for folder in folders)

    p.varve("drop", "s/t", "--reason", "the contract ended")
    assert not any(folder.exists() for folder in folders)
    assert len(list(p.lake.rglob("*.csv"))) == 2
    [note] = p.folder.glob("history/_dropped/s/t/*")
    assert json.loads(note.read_text())["reason"] == "the contract ended"
    assert "unknown-table" in p.varve("drop", "s/t", "--reason", "again", status=2).stderr


def test_drop_refuses_a_history_that_is_in_use(p):
    load_two_days(p)
    assert "table-in-use" in p.varve("drop", "s/t", "--reason", "no", status=2).stderr
    list_as(p, "u", 'continues = ["t"]')
    assert "s/u continues" in p.varve("drop", "s/t", "--reason", "no", status=2).stderr
    assert p.sql("SELECT id FROM s.u") == [("1",)]
