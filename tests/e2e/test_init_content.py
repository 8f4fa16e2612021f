"""What `init` makes of the inside of exports: nothing is lost or changed without a word."""

import gzip
import json

import pytest
from sources import export
from vendor_files import workbook, zipped


def onboard(p, contents, suffix="csv"):
    """Runs the two commands on a file for each day, and returns what `init` said."""
    (p.folder / "varve.toml").unlink()
    for n, content in enumerate(contents, 1):
        export(p.folder / f"s/t_202001{n:02}.{suffix}", content)
    return p.varve("init", "--from", "s").stderr


def rows(p):
    lines = p.sql("SELECT concat_ws('|', *COLUMNS(*)) FROM s.t")
    return sorted(line for [line] in lines)


def lines(*values, head="id,v"):
    return "".join(f"{line}\n" for line in [head, *(f"K{n},{v}" for n, v in enumerate(values))])


def expected(*values):
    return [f"K{n}" if value is None else f"K{n}|{value}" for n, value in enumerate(values)]


PRICES = "K0,10.5\nK1,20\nK2,30\n"
AS_READ = expected("10.50", "20.00", "30.00")
BANKS = {f"K{n}": {"v": n} for n in range(3)}
CASES = {
    "a list": (lines('"1,2"', "3", '"4,5"'), expected("1,2", "3", "4,5"), "'1,2' may be a list"),
    "addresses": (
        lines("10.100.200.123", "192.168.100.101"), expected("10.100.200.123", "192.168.100.101"),
        "'10.100.200.123' may be an address"),
    "versions": (lines("1.1", "1.10", "1.2"), expected("1.1", "1.10", "1.2"), "'1.1' and '1.10'"),
    "decimal commas": (
        lines('"1.234,50"', '"2,25"'), expected("1234.50", "2.25"), "'1.234,50' shows"),
    "one currency sign": (lines("1.5", "$2", "3"), expected("1.50", "2.00", "3.00"), "as in '$2'"),
    "two currencies": (lines("€1", "$2", "$3"), expected("€1", "$2", "$3"), "stays text because"),
    "a placeholder": (lines("1", "n/a", "3"), expected(1, None, 3), "'n/a' is taken for NULL"),
    "a placeholder that is also a code": (
        "id,v\nNA,1\nDE,NA\nFR,3\n", ["DE", "FR|3", "NA|1"], "'NA' is taken for NULL"),
    "a word among numbers": (
        lines("1", "2", "soon", "4"), expected(1, 2, "soon", 4), "because of 'soon'"),
    "dates of their own": (
        lines("25-MAR-21", "01-APR-21"), expected("2021-03-25", "2021-04-01"), "%d-%b-%y"),
    "milliseconds": (
        lines(1600000000000, 1500000000000, head="id,seen_at"),
        expected("2020-09-13 12:26:40+00", "2017-07-14 02:40:00+00"), "epoch_ms"),
    "no header": (PRICES, AS_READ, "their first row, 'K0, 10.5'"),
    "no header, and only text": (
        "AB12,red\nCD34,green\nEF56,red\n", ["AB12|red", "CD34|green", "EF56|red"], "no header"),
    "a total": ("id,v\n" + PRICES + "Total,60.5\n", AS_READ, "'Total, 60.5'"),
    "a total in other words": (
        "id,v\n" + PRICES + "All funds,60.5\n", AS_READ, "'All funds, 60.5'"),
    "a total at the top": ("id,v\nTotal,60.5\n" + PRICES, AS_READ, "a total"),
    "a row of units": ("id,v\n,EUR\n" + PRICES, AS_READ, "a row of units, such as 'EUR'"),
    "small print": (
        "id,v\n" + PRICES + '\n"Past returns, however good, promise nothing."\nPage 1 of 1\n',
        AS_READ,
        "footer_rows = 2"),
    "a trailer": ("id,v\n" + PRICES + "TRL,3\n", AS_READ, "'TRL, 3'"),
    "subtotals": (
        "id,n,v\nK0,a,1\nK1,b,2\nSubtotal,,3\nK2,c,4\nTotal,,7\n", expected("a|1", "b|2", "c|4"),
        "a subtotal, such as 'Subtotal, 3'"),
    "a company called Total": (
        "id,land,v\nBP,UK,2\nEni,IT,3\nShell,NL,4\nTotal,FR,44\n",
        ["BP|UK|2", "Eni|IT|3", "Shell|NL|4", "Total|FR|44"], "s/t"),
    "header and trailer records": (
        "HDR,20200101,VENDOR\nK0,a,1\nK1,b,2\nK2,c,4\nTRL,3,\n", expected("a|1", "b|2", "c|4"),
        "title_rows = 1"),
    "records of three kinds": (
        "H|2020-01-01|VENDOR\nD|K0|a|1\nD|K1|b|2\nD|K2|c|4\nT|3\n",
        ["D|K0|a|1", "D|K1|b|2", "D|K2|c|4"], "title_rows = 1"),
    "a frame around fixed widths": (
        "HDR20200101\nK0   10.5\nK1   20\nK2   30\nTRL000003\n", AS_READ, "widths = [5, 4]"),
    "xml: rows in groups": (
        "<r><a><p id='K0' v='1'/><p id='K1' v='2'/></a>"
        "<b><p id='K2' v='3'/><p id='K3' v='4'/></b></r>",
        expected(1, 2, 3, 4), 'records = "p"'),
    "an exporter's columns": (
        lines("1,x", "2,y", head="id,v,_airbyte_raw_id"), expected(1, 2), "'_airbyte_raw_id'"),
    "a name twice": (lines("1,a,b", "2,c,d", head="id,v,x,x"), expected(1, 2), "twice: 'x'"),
    "another delimiter": ("id~|~v\n" + PRICES.replace(",", "~|~"), AS_READ, '"~|~"'),
    "backslashes": (lines(r'"a \"b\" c"', "d"), expected('a "b" c', "d"), "escape"),
    "no quotes": (lines('"5 in', "d"), expected('"5 in', "d"), 'quote = ""'),
    "padding": ("id   v\nK0   10.5\nK1   20\nK2   30\n", AS_READ, "widths = [5, 4]"),
    "dat: gzip": (gzip.compress(f"id,v\n{PRICES}".encode()), AS_READ, 'format = "csv.gz"'),
    "txt: JSON": ('[{"id": "K0", "v": 1}]', expected(1), 'format = "json"'),
    "json: rows by name": (
        json.dumps({"as_of": "x", "banks": BANKS}), expected(0, 1, 2), 'records = "banks.*"'),
    "xml: rows inside": (
        "<a><on>x</on><rs><r id='K0'><v>1</v></r><r id='K1'><v>2</v></r></rs></a>", expected(1, 2),
        'records = "r"'),
    "zip: several files": (
        zipped({"readme.txt": "Hello", "t.csv": "id,v\n" + PRICES}), AS_READ, "'readme.txt'"),
    "xlsx: several sheets": (
        workbook(notes=[["Hello"]], data=[["Report"], [], ["id", "v"], ["K0", 1], ["K1", 2]]),
        expected(1, 2), "'notes'"),
    "xlsx: titles, and a remark beside the table": (
        workbook([["Report"], [], ["id", "v"], ["K0", 1], ["K1", 2, None, "new"], ["K2", 3]]),
        expected(1, "2|new", 3), "The rows start on line 4, under 'id, v, column4'"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_two_commands_give_the_rows_and_say_why(p, case):
    content, wanted, words = CASES[case]
    said = onboard(p, [content] * 2, case.split(":")[0] if ":" in case else "csv")
    assert words in said and "refused" not in said
    p.run("--pull")
    assert rows(p) == wanted


def test_a_row_that_only_looks_like_an_end_is_kept(p):
    content = "id,name,v\nK0,Shell,5\nK1,Eni,7\nK2,BP,4\nK3,Total,\n"
    onboard(p, [content] * 2)
    p.run("--pull")
    assert rows(p) == ["K0|Shell|5", "K1|Eni|7", "K2|BP|4", "K3|Total"]


def test_a_total_in_some_files_takes_no_row_from_the_others(p):
    onboard(p, ["id,v\n" + PRICES, "id,v\n" + PRICES + "Total,60.5\n", "id,v\n" + PRICES])
    p.run("--pull")
    assert p.sql("SELECT count(*) FROM s.t__history") == [(3,)]


def test_a_later_day_without_its_total_loses_no_row(p):
    onboard(p, ["id,v\n" + PRICES + "Total,60.5\n"] * 2)
    export(p.folder / "s/t_20200103.csv", "id,v\n" + PRICES)
    p.run("--pull")
    assert rows(p) == AS_READ


def test_a_day_that_will_be_refused_is_named_with_its_cause(p):
    whole = lines(*range(30))
    said = onboard(p, [whole, whole, lines(1), whole])
    assert "t_20200103.csv" in said and "will be refused" in said and "s/t@2020-01-03" in said
    summary = json.loads(p.varve("run", "--pull", "--json", status=1).stdout)
    assert [one["delivery"][:10] for one in summary["tables"][0]["refused"]] == ["2020-01-03"]
