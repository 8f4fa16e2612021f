"""OpenLineage events."""

import http.server
import json
import socket
import threading

import pytest

TO_FILE = '[openlineage]\nfile = "events/all.jsonl"'


def events(p):
    return [json.loads(line) for line in (p.folder / "events/all.jsonl").read_text().splitlines()]


@pytest.fixture
def endpoint():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.got.append((self.path, self.headers["Authorization"], event["eventType"]))
            self.send_response(server.status)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.status = [], 201
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_a_run_has_a_start_and_an_end_with_schema_lineage_and_statistics(p):
    p.configure(f'key = ["id"]\ncolumns = {{ v = "bigint" }}\n{TO_FILE}')
    p.deliver(1, "id,v\n1,1\n2,2\n")
    p.deliver(2, "id,v\n1,1\n2,3\n")
    p.run("--plan")
    p.run()
    start, end = events(p)
    assert (start["eventType"], end["eventType"]) == ("START", "COMPLETE")
    assert start["run"] == end["run"] == {"runId": p.sql("SELECT run_id FROM varve.commits")[0][0]}
    (source,), (table,) = end["inputs"], end["outputs"]
    assert (table["namespace"], table["name"]) == ("file", str(p.folder / "history/s/t"))
    facets = table["facets"] | table["outputFacets"] | source["inputFacets"]
    assert all({"_producer", "_schemaURL"} <= set(facet) for facet in facets.values())
    assert facets["schema"]["fields"][1] == {"name": "v", "type": "bigint"}
    (field,) = facets["columnLineage"]["fields"]["v"]["inputFields"]
    assert (field["name"], field["field"]) == (source["name"], "v")
    assert (facets["inputStatistics"]["rowCount"], facets["outputStatistics"]["rowCount"]) == (4, 3)


def test_a_refusal_fails_the_run_and_quotes_no_row(p):
    p.configure(f'key = ["id"]\n{TO_FILE}')
    p.deliver(1, "id,v\nsecret,1\nsecret,2\n")
    p.run(status=1)
    end = events(p)[1]
    assert end["eventType"] == "FAIL"
    assert "s/2020/01/01/t.0.csv" in end["run"]["facets"]["errorMessage"]["message"]
    assert "secret" not in json.dumps(end)


def test_events_go_to_the_endpoint_that_the_usual_variables_name(p, endpoint):
    p.env |= {"OPENLINEAGE_URL": endpoint.url, "OPENLINEAGE_API_KEY": "k"}
    assert "warning" not in p.run()
    assert endpoint.got == [("/api/v1/lineage", "Bearer k", kind) for kind in ("START", "COMPLETE")]


@pytest.mark.parametrize("fault", ["refuses", "hangs", "errs", "file"])
def test_a_dead_destination_never_fails_a_load(p, endpoint, fault):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if fault == "hangs":
            silent.listen()
        endpoint.status = 500
        url = endpoint.url if fault == "errs" else f"http://127.0.0.1:{silent.getsockname()[1]}"
        setting = 'file = "varve.toml/x"' if fault == "file" else f'url = "{url}"'
        p.configure(f'key = ["id"]\n[openlineage]\ntimeout = "200ms"\n{setting}')
        p.deliver(1, "id,v\n1,a\n")
        assert "warning[openlineage]" in p.run()
    assert p.rows() == [("1", "a")]
