"""What Varve puts in the lake is not read by the settings that describe other writers' files."""

import json

from project import day

CHANGES = 'key = ["id"]\nmode = "changes"\n'
TYPES = 'columns = { n = "decimal(9,3)", d = "date", x = "double" }\n'
FOREIGN = """encoding = "iso-8859-2"
decimal_mark = ","
date_format = "%Y-%d-%m"
null_values = ["NA", "-1.000", "NaN"]
"""
VALUES = "id, v, n::text, d::text, x::text"


def landed(record):
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"


def test_a_write_changes_only_what_it_names_and_stores_what_it_says(p):
    p.configure(CHANGES + TYPES + FOREIGN)
    p.deliver(1, "id;v;n;d;x\nŁ;Łódź;1,5;2021-03-04;1\nŻ;x;;;\n".encode("iso-8859-2"))
    p.run()
    p.sql("UPDATE s.t SET x = 2 WHERE id = 'Ł'")
    p.sql("DELETE FROM s.t WHERE id = 'Ż'")
    p.sql("INSERT INTO s.t VALUES ('é', 'NA', -1, DATE '2021-05-06', 'NaN')")
    rows = [("é", "NA", "-1.000", "2021-05-06", "nan"), ("Ł", "Łódź", "1.500", "2021-04-03", "2.0")]
    assert p.rows(VALUES) == rows
    p.varve("rebuild", "s/t")
    assert p.rows(VALUES) == rows


def test_settings_that_come_later_leave_what_was_ingested_as_it_is(d):
    d.configure(CHANGES + TYPES)
    d.dataset([d.put("a.csv", "id;v;n;d;x\né;NA;-1,000;25/04/2021;0,5\nb;;;03/04/2021;\n")])
    d.ingest()
    d.configure(CHANGES + TYPES + FOREIGN)
    d.varve("rebuild", "s/t")
    assert d.rows(VALUES) == [
        ("b", None, None, "2021-04-03", None),
        ("é", "NA", "-1.000", "2021-04-25", "0.5"),
    ]
    assert "spelling" not in d.varve("sql", "FROM s.t").stdout
    assert "spelling" not in d.varve("why", "s/t", "--key", "id=b", "--json").stdout


def test_a_column_that_gets_its_type_after_it_was_ingested_is_read_by_the_settings(d):
    d.dataset([d.put("a.csv", "id;v\n1;03/04/21\n2;NA\n")])
    d.ingest()
    later = 'columns = { v = "date" }\ndate_format = "%d/%m/%y"\nnull_values = ["NA"]'
    d.configure('mode = "append"\n' + later)
    d.varve("rebuild", "s/t")
    assert d.rows() == [("1", "2021-04-03"), ("2", None)]


def test_records_that_landed_as_they_came_are_utf_8_with_their_senders_spelling(p):
    p.configure(CHANGES + TYPES + FOREIGN)
    values = {"id": "é", "v": "NA", "n": "1,5", "d": "2021-03-04", "x": 0.5}
    p.deliver(1, landed(values | {"_origin_uri": "q", "_origin_dataset": "D"}), "t.0.jsonl")
    p.run()
    assert p.rows(VALUES) == [("é", None, "1.500", "2021-04-03", "0.5")]


def test_another_writers_file_that_speaks_of_origins_keeps_its_encoding(p):
    p.configure(CHANGES + FOREIGN)
    inner = {"_origin_user": "a", "_origin_time": day(1)}
    records = [{"id": "Ł", "v": {"a": 1} | inner}, {"id": "Ż", "v": landed({"a": 1} | inner)[:-3]}]
    for n, record in enumerate(records, 1):
        p.deliver(n, landed(record).encode("iso-8859-2"), "t.0.jsonl")
    p.run()
    assert p.rows("id") == [("Ł",), ("Ż",)]
