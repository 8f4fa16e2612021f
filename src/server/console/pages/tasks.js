// The tasks of each dataset, and what could not be loaded.
import { records } from "./api.js";
import { data, h } from "./dom.js";
import { count, moment, toSecond } from "./format.js";
import { badge, card, empty, grid, heading, later, needsGrant } from "./parts.js";

const MOST_ROWS = 200;
const STATES = ["ERRORED", "RUNNING", "PENDING", "COMPLETED"];

const number = (name, column) => ({ name, class: "number", cell: (row) => count(row[column]) });

const explained = (code, message, hint) =>
  message && [h("code", code), " ", data(message), hint && h("p.note", "hint: ", data(hint))];

const DATASETS = {
  title: "Datasets",
  relation: "tasks",
  sql: `SELECT dataset, any_value(table_name) AS table_name, sum(records) AS records, sum(error_records) AS errors,
  max(updated_at) AS updated_at, ${STATES.map((state) => `count(*) FILTER (state = '${state}') AS "${state}"`)}
FROM varve.tasks GROUP BY dataset ORDER BY dataset`,
  none: "No dataset has been ingested.",
  columns: [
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
  ],
};

const TASKS = {
  title: "Tasks",
  relation: "tasks",
  sql: `FROM varve.tasks ORDER BY list_position([${STATES.map((state) => `'${state}'`)}], state), error_records DESC, dataset, task`,
  columns: [
    { name: "State", cell: (row) => badge(row.state.toLowerCase()) },
    { name: "Dataset", cell: (row) => data(row.dataset) },
    { name: "Task", cell: (row) => data(row.task) },
    number("Attempts", "attempts"),
    number("Records", "records"),
    number("Error records", "error_records"),
    { name: "Error", class: "prose", cell: (row) => explained(row.error_code, row.last_error) },
  ],
};

function errorBadge({ refused, delivery }) {
  if (refused === "true") return badge("refused");
  return badge("late", delivery ? "loaded in part" : "not landed");
}

const ERRORS = {
  title: "Refused deliveries and bad records",
  relation: "errors",
  sql: "FROM varve.errors ORDER BY refused DESC, delivery DESC, table_name, file, line",
  none: "Every delivery has loaded whole.",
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
        h("p.files", data(row.file ?? ""), row.line && `:${row.line}`),
        explained(row.code, row.message, row.hint),
      ],
    },
  ],
};

// A list with no `none` is left out when there is nothing to show.
async function list(visit, { title, relation, sql, none, columns }) {
  if (!visit.has("varve", relation))
    return none && card(title, null, needsGrant(`varve.${relation}`));
  const result = await visit.ask({ sql, limit: MOST_ROWS });
  if (result.rows.length === 0) return none && card(title, null, empty(none));
  const note = result.more && `The first ${MOST_ROWS}. The rest are in varve.${relation}.`;
  return card(title, note, grid(columns, records(result)));
}

export async function tasksPage(visit) {
  return [
    heading("Tasks and errors"),
    [DATASETS, TASKS, ERRORS].map((one) => later(list(visit, one))),
  ];
}
