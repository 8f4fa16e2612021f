// How a table differs between two valid times.
import { identifier, sqlName } from "./api.js";
import { data, h } from "./dom.js";
import { addDays, count, dayOf, moment } from "./format.js";
import {
  address,
  badge,
  card,
  empty,
  entityAddress,
  form,
  go,
  grid,
  later,
  timeField,
} from "./parts.js";

const MOST_ROWS = 500;

// Gives the op, the three totals, and then each column before and after. With no key, a changed
// row is a delete and an insert.
function diffSql(table, columns) {
  const values = columns.map(({ name }, i) => `r.${identifier(name)} AS v${i}`);
  const all = columns.map((_, i) => `v${i}`);
  const key = all.filter((_, i) => columns[i].isKey);
  const identity = key.length > 0 ? key : all;
  const side = (time) => `SELECT ${values} FROM ${sqlName(table)} FOR VALID_TIME AS OF ${time} r`;
  const only = (one, other) =>
    `SELECT *, row_number() OVER (PARTITION BY ${identity}) AS n FROM (FROM ${one} EXCEPT ALL FROM ${other})`;
  return `WITH earlier AS (${side("$1")}), later AS (${side("$2")})
SELECT CASE WHEN a.n IS NULL THEN 'insert' WHEN b.n IS NULL THEN 'delete' ELSE 'update' END,
  count(*) FILTER (a.n IS NULL) OVER (), count(a.n + b.n) OVER (), count(*) FILTER (b.n IS NULL) OVER (),
  ${all.map((v) => `a.${v}, b.${v}`)}
FROM (${only("earlier", "later")}) a FULL JOIN (${only("later", "earlier")}) b
  ON a.n = b.n AND ${identity.map((v) => `a.${v} IS NOT DISTINCT FROM b.${v}`).join(" AND ")}
ORDER BY ${identity.map((v) => `coalesce(a.${v}, b.${v})`)} LIMIT ${MOST_ROWS}`;
}

function changeOf([op, , , , ...cells]) {
  const [before, after] = [0, 1].map((side) => cells.filter((_, i) => i % 2 === side));
  return { op, before, after, values: op === "delete" ? before : after };
}

function diffGrid(table, columns, changes) {
  const differs = ({ op, before, after }, i) => op === "update" && before[i] !== after[i];
  const keyOf = ({ values }) =>
    table.key.map((name) => values[columns.findIndex((one) => one.name === name)]);
  const cell = (change, i) => {
    if (columns[i].isKey)
      return h("a", { href: entityAddress(table, keyOf(change)) }, data(change.values[i]));
    if (differs(change, i))
      return [h("del", data(change.before[i])), " ", h("ins", data(change.after[i]))];
    return h("span", { class: change.op === "update" && "same" }, data(change.values[i]));
  };
  const rank = (i) => (columns[i].isKey ? 0 : changes.some((change) => differs(change, i)) ? 1 : 2);
  const shown = columns
    .map(({ name, number }, i) => ({
      name,
      class: number && "number",
      rank: rank(i),
      cell: (change) => cell(change, i),
    }))
    .sort((a, b) => a.rank - b.rank);
  return grid([{ name: "", cell: ({ op }) => badge(op) }, ...shown], changes);
}

async function diffCard(visit, table, { from, to, system }) {
  const described = await visit.ask({ sql: `FROM ${sqlName(table)} LIMIT 0`, system_time: system });
  const hasKey = table.key.every((name) =>
    described.columns.some((column) => column.name === name),
  );
  const columns = described.columns.map((column) => ({
    ...column,
    isKey: hasKey && table.key.includes(column.name),
  }));
  const parameters = [from, to].map((time) => time || new Date().toISOString());
  const { rows } = await visit.ask({
    sql: diffSql(table, columns),
    parameters,
    system_time: system,
  });
  if (rows.length === 0) return card(null, null, empty("The table is the same at both times."));
  const [, inserted, updated, deleted] = rows[0].map(Number);
  const totals = [
    badge("insert", `${count(inserted)} inserted`),
    badge("update", `${count(updated)} updated`),
    badge("delete", `${count(deleted)} deleted`),
  ];
  const cut =
    inserted + updated + deleted > rows.length && ` The first ${count(rows.length)} are shown.`;
  return card("Differences", [totals, cut], diffGrid(table, columns, rows.map(changeOf)));
}

export async function diffPage(visit, table) {
  const latest = await visit.select(
    `SELECT DISTINCT _valid_from FROM ${sqlName(table, "__events")} ORDER BY 1 DESC LIMIT 100`,
  );
  if (latest.length === 0) return empty("There are no rows to see yet.");
  const choices = latest.map((row) => moment(row._valid_from));
  const lastChange = { from: choices[1] ?? addDays(dayOf(choices[0]), -1), to: choices[0] };
  const given = Object.fromEntries(visit.parameters);
  const times = given.from || given.to ? given : { ...given, ...lastChange };
  return [
    form(
      "form.bar",
      (values) => go(address("diff", { table: table.table, ...values })),
      timeField("From", "from", times.from, choices),
      timeField("To", "to", times.to, choices),
      timeField("As believed at", "system", times.system),
      h("button.primary", "Compare"),
    ),
    later(diffCard(visit, table, times)),
  ];
}
