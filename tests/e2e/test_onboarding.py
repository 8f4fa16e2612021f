"""varve init, put and ls."""

import json

import pytest
import tomllib
from project import csv_text, day


def init(p, *args):
    """Table s/t as init proposes it, and what init said."""
    (p.folder / "varve.toml").unlink()
    said = p.varve("init", *args).stderr
    return tomllib.loads((p.folder / "varve.toml").read_text())["tables"]["s/t"], said


def put(p, content, *args, name="export.csv"):
    (p.folder / name).write_text(content)
    return p.varve("put", name, "s/t", "--date", day(1), *args).stdout.strip()


def test_init_proposes_types_that_lose_nothing(p):
    columns = {
        "id": ("1", "2", "bigint"),
        "zip": ("007", "123", "text"),
        "phone": ("+4420", "+331", "text"),
        "card": ("12345678901234567890", "1", "text"),
        "price": ("1,234.5", "0.125", "decimal(18,3)"),
        "ratio": ("0.30000000000000004", "1e-05", "double"),
        "due": ("25/03/2021", "03/04/2021", "date"),
        "seen": ("2021-03-25T10:00:00Z", "2021-03-25", "timestamp"),
        "paid": ("Yes", "no", "boolean"),
        "country": ("NO", "NO", "text"),
        'odd "name"': ("", "", "text"),
    }
    p.deliver(1, csv_text(columns, list(zip(*columns.values(), strict=True))[:2]))
    table, _ = init(p)
    assert table["key"] == ["id"]
    assert table["columns"] == {name: kind for name, (_, _, kind) in columns.items()}
    p.run()
    assert p.rows("zip, price::text, due::text") == [
        ("007", "1234.500", "2021-03-25"),
        ("123", "0.125", "2021-04-03"),
    ]


def test_init_leaves_as_text_what_could_be_read_two_ways(p):
    p.deliver(1, "id;due;amount\nA;03/04/2021;1.234\n")
    table, said = init(p)
    assert set(table["columns"].values()) == {"text"}
    assert "date_format" in said
    assert "decimal_mark" in said
    p.run()


def test_init_tells_a_key_from_a_row_number_and_a_count(p):
    stock = [(shop, item) for shop in ["north", "south"] for item in ["nut", "bolt", "pin"]]
    for n in (1, 2, 3):
        rows = [(*key, i * 10 + n * (i % 2), f"{day(n)} 06:00") for i, key in enumerate(stock)]
        rows = [(i, *row) for i, row in enumerate(rows[n:] + rows[:n])]
        p.deliver(n, csv_text(["", "shop", "item", "count", "exported_at"], rows))
    table, said = init(p)
    assert (table["key"], table["exclude"]) == (["shop", "item"], ["exported_at"])
    assert "'column1'" in said


def test_init_follows_a_changed_header(p):
    p.deliver(1, "id,name\n1,Ann\n2,Bo\n")
    p.deliver(2, "id,title,age\n1,Ann,3\n2,Bo\n3,Cy,5\n,,8\n")
    table, _ = init(p)
    assert table["aliases"] == {"title": ["name"]}
    p.run()
    assert p.history("id, title, age") == [
        (1, "Ann", 3, day(2), None),
        (1, "Ann", None, day(1), day(2)),
        (2, "Bo", None, day(1), None),
        (3, "Cy", 5, day(2), None),
    ]


def test_init_says_when_there_is_no_key(p):
    p.deliver(1, "a,b\nx,1\nx,1\n")
    table, said = init(p)
    assert table["mode"] == "append"
    assert "no key" in said
    p.run()
    assert p.rows("*") == [("x", 1), ("x", 1)]


@pytest.mark.parametrize(
    ("files", "setting"),
    [
        ({(1, "t.0.json"): '{"meta": {}, "data": [{"id": 1}]}'}, {"records": "data"}),
        ({(1, "t.0.csv"): "id\n1\n2\n", (2, "t.0.csv"): "id\n3\n4\n"}, {"mode": "changes"}),
        (
            {(1, f"t.0.202001010{h}0000.csv"): f"id,v\nA,{h}\nB,0\nC,0\n" for h in (1, 2)},
            {"valid_time": "timestamp"},
        ),
        ({(1, f"t.0.202001010{h}0000.csv"): f"id,v\nA{h},0\nB{h},1\n" for h in (1, 2)}, {}),
    ],
)
def test_init_sets_what_the_files_call_for(p, files, setting):
    for (n, name), content in files.items():
        p.deliver(n, content, name)
    table, _ = init(p)
    del table["columns"]
    assert table == {"key": ["id"]} | setting | {"max_future": "3d"}
    p.run()


def test_init_leaves_out_what_cannot_be_loaded_and_never_overwrites(p):
    for name in ["t.0.csv", "a-b.0.csv", "a_b.0.csv", "scan.0.pdf"]:
        p.deliver(1, "id\n1\n", name)
    _, said = init(p, "lake")
    assert "collide" in said
    written = (p.folder / "varve.toml").read_text()
    assert len(tomllib.loads(written)["tables"]) == 2
    p.run()
    assert "config-exists" in p.varve("init", status=2).stderr
    assert p.varve("init", "lake", "--print").stdout == written
    assert (p.folder / "varve.toml").read_text() == written


@pytest.mark.parametrize("given", ["lake/s", "lake/s/2020", "."])
def test_init_points_to_the_lake_from_a_folder_above_or_below(p, given):
    p.deliver(1, "id\n1\n")
    (p.folder / "varve.toml").unlink()
    assert f"did you mean '{p.lake}'?" in p.varve("init", given, status=2).stderr
    assert not (p.folder / "varve.toml").exists()


def test_init_writes_nothing_for_files_that_are_all_misnamed(p):
    (p.folder / "varve.toml").unlink()
    (p.lake / "README.md").write_text("Our lake")
    assert "has no table yet" in p.varve("init").stderr
    (p.folder / "varve.toml").unlink()
    p.deliver(1, "id\n1\n", "t.csv")
    assert "t.csv: no version follows" in p.varve("init", status=2).stderr
    assert not (p.folder / "varve.toml").exists()


def test_init_warns_of_a_varve_toml_inside_the_lake(p):
    p.deliver(1, "id\n1\n")
    assert "inside the lake" not in init(p)[1]
    p.folder = p.lake
    assert "inside the lake" in p.varve("init", ".").stderr


@pytest.mark.parametrize(
    "words, said",
    [
        ("- s/t", "reads no pipe"),
        ("/dev/stdin s/t --suffix csv", "reads no pipe"),
        ("lake s/t", "'lake' is not a file"),
        ("s/t export.csv", "'s/t' is not a file"),
    ],
)
def test_put_takes_only_a_file(p, words, said):
    assert said in p.varve("put", *words.split(), status=2, stdin="id\n1\n").stderr
    assert not list(p.lake.iterdir())


def test_put_warns_of_a_suffix_that_the_run_will_refuse(p):
    (p.folder / "export.txt").write_text("id\n1\n")
    assert "unknown-format" in p.varve("put", "export.txt", "s/t", "--date", day(1)).stderr
    assert p.varve("put", "export.txt", "s/papers").stderr == ""
    assert p.varve("put", "export.txt", "s/t", "--date", day(1), "--suffix", "csv").stderr == ""
    assert "1 inserted" in p.run()


def test_put_counts_versions_for_each_part(p):
    assert [put(p, text) for text in ["a", "a", "b", "a"]] == [
        f"s/2020/01/01/t.{n}.csv" for n in (0, 0, 1, 2)
    ]
    assert put(p, "a", name="Export 1.2.JSON.gz").endswith("/t.3.json.gz")
    assert put(p, "a", "--time", "20200101093000").endswith("/t.0.20200101093000.csv")
    for wrong in [
        ["nothing.csv", "s/t"],
        ["export.csv", "../t"],
        ["export.csv", "s/t", "--time", "9"],
    ]:
        p.varve("put", *wrong, status=2)


def test_put_goes_above_a_loaded_version_that_has_left_the_lake(p):
    loaded = p.deliver(1, "id,v\nA,1\n", "t.4.csv")
    p.run()
    loaded.unlink()
    assert put(p, "id,v\nA,2\n").endswith("/t.5.csv")


def test_puts_at_once_each_get_a_version(p):
    names = [f"{n}.{['csv', 'json'][n % 2]}" for n in range(8)]
    for name in names:
        (p.folder / name).write_text(name)
    running = [p.start("put", name, "s/t", "--date", day(1)) for name in names]
    landed = [process.communicate()[0].strip() for process in running]
    assert [(p.lake / key).read_text() for key in landed] == names
    assert len({key.split(".")[1] for key in landed}) == len(names)
    assert sum(path.is_file() for path in p.lake.rglob("*")) == len(names)


def test_ls_lists_authoritative_files_with_checksums(p):
    for n, name in [
        (1, "t.9.csv"),
        (1, "t.10.csv"),
        (2, "t.0.csv.gz"),
        (2, "scan.0.pdf"),
        (2, "_SUCCESS"),
    ]:
        p.deliver(n, "id,v\nA,1\n", name)

    def manifest(*args):
        return [
            key.removeprefix("s/2020/01/")
            for key in p.varve("ls", "--manifest", *args).stdout.split()
        ]

    assert manifest() == ["02/scan.0.pdf", "01/t.10.csv", "02/t.0.csv.gz"]
    assert manifest("s/t", "--all", "--to", day(1)) == ["01/t.9.csv", "01/t.10.csv"]
    assert "s/t" in p.varve("ls", "s/tt", status=2).stderr

    p.run(status=1)
    files = json.loads(p.varve("ls", "--json").stdout)["files"]
    (checksum,) = {file["checksum"] for file in files}
    assert p.varve("ls").stdout.count(checksum) == len(files)


def test_init_names_an_unclear_header_and_proposes_settings_that_settle_it(p):
    (p.folder / "varve.toml").unlink()
    labels = "Fund,Growth\nOwner,Ann\nDesk,Paris\n\n"
    p.deliver(1, labels + "id,name,price\n" + "".join(f"{n},n{n},1.5\n" for n in range(1, 9)))
    assert "another table starts here" in p.varve("init", "lake").stderr
    p.run()
    assert p.sql("SELECT count(*) FROM s.t") == [(8,)]
