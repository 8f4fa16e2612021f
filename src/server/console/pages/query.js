// A query of the user's own, at any valid and system time.
import { ask, downloadCsv, identifier } from "./api.js";
import { data, fill, h, printable } from "./dom.js";
import { count, counted, moment } from "./format.js";
import { address, card, form, grid, heading, later, timeField } from "./parts.js";

const bare = (name) => (/^[a-z_]\w*$/i.test(name) ? name : identifier(name));
const nameOf = ({ schema, name }) => `${bare(schema)}.${bare(name)}`;

async function resultCard(question, signal) {
  const started = performance.now();
  const { columns, rows, more } = await ask(question, signal);
  const seconds = ((performance.now() - started) / 1000).toFixed(2);
  const shown = columns.map(({ name, type, number }, i) => ({
    name,
    type,
    class: number && "number",
    cell: (row) => data(row[i]),
  }));
  const title = more ? `The first ${count(rows.length)} rows` : counted(rows.length, "row");
  return card(title, `${seconds} s${more ? ". The CSV has them all." : ""}`, grid(shown, rows));
}

function relationList(relations, insert) {
  const column = ({ name, type }) =>
    h(
      "li",
      h("button", { onclick: () => insert(bare(name)) }, data(name)),
      h("span.note", type.toLowerCase().replace(" with time zone", "")),
    );
  const entry = (relation) =>
    h(
      "details",
      h("summary", printable(relation.name)),
      h(
        "ul",
        h(
          "li",
          h("button.whole", { onclick: () => insert(nameOf(relation)) }, data(nameOf(relation))),
        ),
        relation.columns.map(column),
      ),
    );
  const schemas = Map.groupBy(
    relations.filter(({ schema }) => !["information_schema", "pg_catalog"].includes(schema)),
    ({ schema }) => schema,
  );
  return h(
    "aside.card.relations",
    [...schemas].map(([schema, own]) => [h("h3", data(schema)), own.map(entry)]),
  );
}

async function commitTimes(visit) {
  if (!visit.has("varve", "commits")) return [];
  const commits = await visit.select(
    "SELECT DISTINCT system_time FROM varve.commits ORDER BY 1 DESC LIMIT 100",
  );
  return commits.map((commit) => moment(commit.system_time));
}

export async function queryPage(visit) {
  const given = Object.fromEntries(visit.parameters);
  const example = visit.tables.length > 0 ? `SELECT * FROM ${nameOf(visit.tables[0])}` : "";
  const onkeydown = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && editor.requestSubmit();
  const sql = h(
    "textarea",
    { name: "sql", rows: 7, spellcheck: "false", "aria-label": "SQL", onkeydown },
    given.sql ?? example,
  );
  const [download, result] = [h("div"), h("div", { id: "result" })];

  let running = new AbortController();
  const signal = () => AbortSignal.any([visit.signal, running.signal]);
  const run = (question) => {
    running.abort();
    running = new AbortController();
    history.replaceState(null, "", address("query", question));
    fill(download);
    fill(result, later(resultCard(question, signal())));
  };
  const save = () =>
    fill(download, later(downloadCsv(Object.fromEntries(new FormData(editor)), signal())));
  const cancel = () => {
    running.abort();
    running = new AbortController();
  };
  const insert = (text) => {
    sql.setRangeText(text, sql.selectionStart, sql.selectionEnd, "end");
    sql.focus();
  };

  const editor = form(
    "form.card.editor",
    run,
    sql,
    h(
      "div.bar",
      timeField("Valid time", "valid_time", given.valid_time),
      timeField(
        "System time",
        "system_time",
        given.system_time,
        await commitTimes(visit).catch(() => []),
      ),
      h("button.primary", { id: "run", title: "Ctrl+Enter" }, "Run"),
      h("button", { id: "csv", type: "button", onclick: save }, "Download CSV"),
      h("button", { id: "cancel", type: "button", onclick: cancel }, "Cancel"),
    ),
  );
  if (given.sql)
    run({ sql: given.sql, valid_time: given.valid_time, system_time: given.system_time });
  return [
    heading("Query", "Valid time asks what was true then; system time, what Varve believed then."),
    h("div.query", h("div", editor, download, result), relationList(visit.relations, insert)),
  ];
}
