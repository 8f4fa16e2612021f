// One entity: each belief about it, as a rectangle and as a row.
import { identifier, sqlName } from "./api.js";
import { cellData, data, h } from "./dom.js";
import { count, counted, toSecond } from "./format.js";
import { card, empty, entityAddress, field, form, go, grid, later } from "./parts.js";
import { plane } from "./plane.js";

const MOST_BELIEFS = 1000;
const ADDED = [
  "_valid_from",
  "_valid_to",
  "_system_from",
  "_system_to",
  "_file",
  "_record",
  "_owner",
];

async function readView(visit, table, suffix, key) {
  const parameters = [];
  const matches = table.key.map(
    (name, i) =>
      `${identifier(name)} ${key[i] === null ? "IS NULL" : `= $${parameters.push(key[i])}`}`,
  );
  const order =
    suffix === "__audit" ? "_system_to DESC NULLS FIRST, _valid_from DESC" : "_valid_from DESC";
  const sql = `FROM ${sqlName(table, suffix)} WHERE ${matches.join(" AND ")} ORDER BY ${order}`;
  const { columns, rows, more } = await visit.ask({ sql, parameters, limit: MOST_BELIEFS });
  const own = columns
    .map((column, i) => ({ ...column, i }))
    .filter(({ name }) => !ADDED.includes(name) && !table.key.includes(name));
  const beliefs = rows.map((row) => {
    const added = (name) => row[columns.findIndex((column) => column.name === name)] ?? null;
    return {
      valid: [added("_valid_from"), added("_valid_to")],
      system: [added("_system_from"), added("_system_to")],
      file: added("_file"),
      record: added("_record"),
      values: own.map(({ i }) => row[i]),
    };
  });
  return { columns: own, beliefs, more, hasSystemTime: suffix === "__audit" };
}

// The audit view has only rows that a grant shows whole, so it can lack what the history has.
async function readBeliefs(visit, table, key) {
  const mayAudit = visit.has(table.schema, `${table.name}__audit`);
  const [history, audit] = await Promise.all([
    readView(visit, table, "__history", key),
    mayAudit && readView(visit, table, "__audit", key),
  ]);
  const isWhole =
    audit &&
    audit.beliefs.filter(({ system }) => system[1] === null).length >= history.beliefs.length;
  return isWhole ? audit : history;
}

// The positions of the columns, those with the most distinct values first.
function byVariety({ columns, beliefs }) {
  const variety = columns.map((_, i) => new Set(beliefs.map(({ values }) => values[i])).size);
  return columns
    .map((_, i) => ({ i, varies: variety[i] > 1 }))
    .sort((a, b) => variety[b.i] - variety[a.i]);
}

function beliefGrid({ columns, beliefs, hasSystemTime }, order) {
  const time = (name, axis, end) => ({
    name,
    cell: (belief) =>
      belief[axis][end] === null
        ? h("span.null", "open")
        : h("span", { title: belief[axis][end] }, toSecond(belief[axis][end])),
  });
  const value = ({ i }) => ({
    name: columns[i].name,
    class: columns[i].number && "number",
    cell: ({ values }) => cellData(values[i]),
  });
  return grid(
    [
      time("Valid from", "valid", 0),
      time("Valid to", "valid", 1),
      ...order.map(value),
      ...(hasSystemTime
        ? [time("Believed from", "system", 0), time("Believed to", "system", 1)]
        : []),
      ...(beliefs.some(({ file }) => file)
        ? [
            {
              name: "File",
              cell: ({ file, record }) => [data(file), h("span.note", ` record ${record}`)],
            },
          ]
        : []),
    ],
    beliefs,
  );
}

async function life(visit, table, key) {
  const entity = await readBeliefs(visit, table, key);
  const { columns, beliefs, more, hasSystemTime } = entity;
  if (beliefs.length === 0) return card(null, null, empty("No row that you can see has this key."));
  const order = byVariety(entity);
  const varying = order.filter(({ varies }) => varies);
  const labelled = (varying.length > 0 ? varying : order).map(({ i }) => ({
    i,
    name: columns[i].name,
  }));
  const rows = beliefGrid(entity, order);
  const note = hasSystemTime
    ? "Across: when it was true. Up: when Varve believed it. Dashed: no longer believed. Not to scale."
    : "As now believed, and not to scale. Earlier beliefs need a grant of every column, unmasked.";
  const title = more
    ? `The latest ${count(beliefs.length)} beliefs`
    : counted(beliefs.length, "belief");
  return [
    card(
      data(key.map((value) => value ?? "NULL").join(", ")),
      note,
      plane(beliefs, labelled, rows),
    ),
    card(title, null, rows),
  ];
}

async function mostChanged(visit, table) {
  const key = table.key.map(identifier);
  const sql = `SELECT ${key} FROM ${sqlName(table, "__history")} GROUP BY ${key} ORDER BY count(*) DESC, ${key} LIMIT 5`;
  return (await visit.ask({ sql })).rows;
}

export async function entityPage(visit, table) {
  if (table.key.length === 0)
    return empty("An entity is told by its key, and this table has none that you can see.");
  const given = JSON.parse(visit.parameters.get("key"));
  const examples = mostChanged(visit, table);
  const key = given ?? (await examples)[0];
  if (!key) return empty("There are no rows to see yet.");
  const example = (values) =>
    h("a.chip", { href: entityAddress(table, values) }, data(values.join(", ")));
  return [
    form(
      "form.bar",
      (values) =>
        go(
          entityAddress(
            table,
            table.key.map((_, i) => values[i] || null),
          ),
        ),
      table.key.map((name, i) =>
        field(
          data(name),
          h("input", { name: i, value: key[i], placeholder: "NULL", autocomplete: "off" }),
        ),
      ),
      h("button.primary", "Show"),
      later(
        examples.then((rows) => h("div.chips", h("span.note", "Most changed"), rows.map(example))),
      ),
    ),
    later(life(visit, table, key)),
  ];
}
