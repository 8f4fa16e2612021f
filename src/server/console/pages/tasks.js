// The tasks of each dataset, and what could not be loaded.
import { data, h } from "./dom.js";
import { count, counted, moment, toSecond } from "./format.js";
import {
  address,
  badge,
  card,
  choiceField,
  empty,
  explained,
  grid,
  heading,
  later,
  needsGrant,
  offsetOf,
  pager,
  refill,
  remember,
} from "./parts.js";

const PAGE_SIZE = 200;
const STATES = ["ERRORED", "RUNNING", "PENDING", "COMPLETED"];

const number = (name, column) => ({ name, class: "number", cell: (row) => count(row[column]) });

const DATASETS = [
  { name: "Dataset", cell: (row) => data(row.dataset) },
  { name: "Table", cell: (row) => row.table_name && data(row.table_name) },
  {
    name: "Tasks",
    cell: (row) =>
      STATES.map(
        (state) => row[state] > 0 && badge(state, `${count(row[state])} ${state.toLowerCase()}`),
      ),
  },
  number("Records", "records"),
  number("Error records", "errors"),
  { name: "Updated", cell: (row) => row.updated_at && toSecond(row.updated_at) },
];

async function datasetsCard(visit) {
  if (!visit.has("varve", "tasks")) return card("Datasets", null, needsGrant("varve.tasks"));
  const states = STATES.map((state) => `count(*) FILTER (state = '${state}') AS "${state}"`);
  const rows = await visit.select(
    `SELECT dataset, any_value(table_name) AS table_name, sum(records) AS records,
  sum(error_records) AS errors, max(updated_at) AS updated_at, ${states}
FROM varve.tasks GROUP BY dataset ORDER BY dataset`,
  );
  const none = empty("No dataset has been ingested.");
  return card("Datasets", null, rows.length > 0 ? grid(DATASETS, rows) : none);
}

// A filter's `name` is its parameter in the address, and its `sql` is the value that it goes by.
const TASKS = {
  title: "Tasks",
  relation: "tasks",
  noun: "task",
  order: `list_position([${STATES.map((state) => `'${state}'`)}], state), error_records DESC, dataset, task`,
  filters: [
    { label: "Dataset", name: "dataset", sql: "dataset" },
    { label: "State", name: "state", sql: "lower(state)" },
  ],
  columns: [
    { name: "State", cell: (row) => badge(row.state.toLowerCase()) },
    { name: "Dataset", cell: (row) => data(row.dataset) },
    { name: "Task", cell: (row) => data(row.task) },
    number("Attempts", "attempts"),
    number("Records", "records"),
    number("Error records", "error_records"),
    { name: "Error", class: "prose", cell: (row) => explained({ ...row, code: row.error_code }) },
  ],
};

function errorBadge({ refused, delivery }) {
  if (refused === "true") return badge("refused");
  return badge("late", delivery ? "loaded in part" : "not landed");
}

// That there is no error does not mean that all has loaded.
async function noErrors(visit) {
  const tables = await visit.optional("freshness", "ORDER BY table_name");
  const behind = ({ table_name: table, deliveries, waiting, pending }) => {
    const unloaded = Number(waiting) + Number(pending);
    const text = unloaded > 0 ? `${counted(unloaded, "delivery", "deliveries")} still` : "everything";
    const link = h("a", { href: address("deliveries", { table }) }, data(table));
    return (unloaded > 0 || deliveries === "0") && h("li", link, ` has ${text} to load.`);
  };
  return [empty("No delivery is refused, and no record was bad."), h("ul", tables.map(behind))];
}

const ERRORS = {
  title: "Refused deliveries and bad records",
  relation: "errors",
  noun: "error",
  order: "refused DESC, delivery DESC, table_name, file, line, dataset, task, origin_offset, message",
  filters: [
    { label: "Table or dataset", name: "of", sql: "coalesce(table_name, dataset, '')" },
    { label: "Code", name: "code", sql: "code" },
  ],
  none: noErrors,
  columns: [
    { name: "State", cell: errorBadge },
    {
      name: "Delivery or dataset",
      cell: (row) => [
        data(row.table_name ?? ""),
        h("p.note", row.delivery ? moment(row.delivery) : data(row.dataset ?? "")),
      ],
    },
    {
      name: "Error",
      class: "prose",
      cell: (row) => [
        h(
          "p.files",
          data(row.file ?? ""),
          row.line && `:${row.line}`,
          row.origin_offset && [" at offset ", data(row.origin_offset)],
        ),
        explained(row),
      ],
    },
  ],
};

// `chosen` has the filters' values, and the offset under the relation's name.
async function page(visit, list, groups, chosen, change) {
  const { title, relation, noun, order, filters, columns } = list;
  const used = filters.filter(({ name }) => chosen[name]);
  const offset = offsetOf(chosen[relation]);
  const rows = await visit.select(
    `FROM varve.${relation} WHERE ${["true", ...used.map(({ sql }, i) => `${sql} = $${i + 1}`)].join(" AND ")}
ORDER BY ${order} LIMIT ${PAGE_SIZE} OFFSET ${offset}`,
    ...used.map(({ name }) => chosen[name]),
  );
  const totalOf = (values) =>
    groups
      .filter((group) => filters.every(({ name }) => !values[name] || group[name] === values[name]))
      .reduce((sum, group) => sum + Number(group.size), 0);
  const filter = ({ label, name }) => {
    const values = [...new Set([...groups.map((group) => group[name]), chosen[name]])];
    const choices = values
      .filter(Boolean)
      .sort()
      .map((value) => [value, `${value} (${count(totalOf({ ...chosen, [name]: value }))})`]);
    const onchange = ({ target }) => change({ [name]: target.value, [relation]: 0 });
    return choiceField(label, name, chosen[name], [["", "All"], ...choices], onchange);
  };
  const total = totalOf(chosen);
  const turn = (to) => change({ [relation]: to });
  return card(
    title,
    counted(total, noun),
    h("div.bar.filters", filters.map(filter)),
    grid(columns, rows),
    pager({ offset, shown: rows.length, total, size: PAGE_SIZE }, turn),
  );
}

// A list with no `none` is left out when there is nothing to show.
async function listCard(visit, list) {
  const { title, relation, filters, none } = list;
  if (!visit.has("varve", relation))
    return none && card(title, null, needsGrant(`varve.${relation}`));
  const values = filters.map(({ name, sql }) => `${sql} AS "${name}"`);
  const groups = await visit.select(
    `SELECT ${values}, count(*) AS size FROM varve.${relation} GROUP BY ALL`,
  );
  if (groups.length === 0) return none && card(title, null, await none(visit));
  const place = h("div", { id: relation });
  const chosen = Object.fromEntries(visit.parameters);
  const show = () => refill(place, page(visit, list, groups, chosen, change));
  const change = (values) => {
    Object.assign(chosen, values);
    remember(values);
    show();
  };
  show();
  return place;
}

export async function tasksPage(visit) {
  return [
    heading("Tasks and errors"),
    [datasetsCard(visit), listCard(visit, TASKS), listCard(visit, ERRORS)].map(later),
  ];
}
