// A query of the user's own, at any valid and system time.
import { ask, identifier } from "./api.js";
import { cellData, data, fill, h, printable } from "./dom.js";
import { download } from "./downloads.js";
import { count, counted, moment } from "./format.js";
import {
  address,
  card,
  form,
  grid,
  heading,
  later,
  markField,
  systemTimeField,
  timeField,
} from "./parts.js";
import { keepDraft, readDraft } from "./sitting.js";

const FIELDS = ["sql", "valid_time", "system_time", "mark"];

const bare = (visit, name) =>
  /^[a-z_]\w*$/i.test(name) && !visit.keywords.has(name.toLowerCase()) ? name : identifier(name);
const nameOf = (visit, { schema, name }) => `${bare(visit, schema)}.${bare(visit, name)}`;

async function resultCard(question, signal) {
  const started = performance.now();
  const { columns, rows, more } = await ask(question, signal);
  const seconds = ((performance.now() - started) / 1000).toFixed(2);
  const shown = columns.map(({ name, type, number }, i) => ({
    name,
    type,
    class: number && "number",
    cell: (row) => cellData(row[i]),
  }));
  const title = more ? `The first ${count(rows.length)} rows` : counted(rows.length, "row");
  const note = [
    `${seconds} s${more ? ". The CSV has them all." : ""} `,
    h("button", { id: "csv", onclick: () => download(question) }, "Download CSV"),
  ];
  return card(title, note, grid(shown, rows));
}

// Selects the word that an error is at. The server counts characters, and the editor UTF-16 units.
function pointAt(editor, { line, column }) {
  const lines = editor.value.split("\n");
  const before = [...lines.slice(0, line - 1), [...lines[line - 1]].slice(0, column - 1).join("")];
  const start = before.join("\n").length;
  const [word] = editor.value.slice(start).match(/^("[^"]*"|[\p{L}\d_.]+|.?)/u);
  editor.focus();
  editor.setSelectionRange(start, start + word.length);
}

function relationList(visit, insert) {
  const column = ({ name, type }) =>
    h(
      "li",
      h("button", { onclick: () => insert(bare(visit, name)) }, data(name)),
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
          h(
            "button.whole",
            { onclick: () => insert(nameOf(visit, relation)) },
            data(nameOf(visit, relation)),
          ),
        ),
        relation.columns.map(column),
      ),
    );
  const schemas = Map.groupBy(
    visit.relations.filter(({ schema }) => !["information_schema", "pg_catalog"].includes(schema)),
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
  const [commits, marks] = await Promise.all([
    commitTimes(visit).catch(() => []),
    visit.optional("marks", "ORDER BY system_time DESC").catch(() => []),
  ]);
  const asked = Object.fromEntries(FIELDS.map((name) => [name, visit.parameters.get(name) ?? ""]));
  let ran = address("query", asked);
  const unfinished = readDraft(asked.sql && ran);

  const example = visit.tables.length > 0 ? `SELECT * FROM ${nameOf(visit, visit.tables[0])}` : "";
  const onkeydown = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && editor.requestSubmit();
  const sql = h(
    "textarea",
    { name: "sql", rows: 7, spellcheck: "false", "aria-label": "SQL", onkeydown },
    unfinished || asked.sql || example,
  );
  const result = h("div", { id: "result" });
  const keep = () => keepDraft(ran, sql.value);

  let running = new AbortController();
  const run = (question) => {
    running.abort();
    running = new AbortController();
    const placed = (error) => {
      if (!error.line) throw error;
      if (sql.value === question.sql) pointAt(sql, error);
      error.message = `Line ${error.line}, column ${error.column}: ${error.message}`;
      throw error;
    };
    const signal = AbortSignal.any([visit.signal, running.signal]);
    fill(result, later(resultCard(question, signal).catch(placed)));
  };
  const submit = (question) => {
    ran = address("query", question);
    history.replaceState(history.state, "", ran);
    keep();
    run(question);
  };
  const insert = (text) => {
    sql.setRangeText(text, sql.selectionStart, sql.selectionEnd, "end");
    sql.focus();
    keep();
  };

  const editor = form(
    "form.card.editor",
    submit,
    sql,
    h(
      "div.bar",
      timeField("Valid time", "valid_time", asked.valid_time),
      systemTimeField("System time", "system_time", asked.system_time, commits),
      markField("mark", asked.mark, marks),
      h("button.primary", { id: "run", title: "Ctrl+Enter" }, "Run"),
      h("button", { id: "cancel", type: "button", onclick: () => running.abort() }, "Cancel"),
    ),
  );
  sql.addEventListener("input", keep);
  if (asked.sql) run(asked);
  return [
    heading("Query", "Valid time asks what was true then; system time, what Varve believed then."),
    h("div.query", h("div", editor, result), relationList(visit, insert)),
  ];
}
