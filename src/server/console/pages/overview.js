// Each table that the user can see and how fresh it is, and what goes on around the tables.
import { data, h } from "./dom.js";
import { count, counted, moment, span, toSecond } from "./format.js";
import {
  address,
  badge,
  card,
  empty,
  explained,
  grid,
  heading,
  later,
  needsGrant,
} from "./parts.js";

function standing(row) {
  const { deliveries, overdue, lateness_days, due } = row;
  const late = lateness_days === null ? "overdue" : `${span(Number(lateness_days))} late`;
  const troubles = [
    ...["refused", "waiting", "pending", "warned"].map(
      (state) => row[state] > 0 && badge(state, `${count(row[state])} ${state}`),
    ),
    overdue === "true" && badge("late", late),
  ];
  if (troubles.some(Boolean)) return troubles;
  return Number(deliveries) === 0
    ? badge("missing", "never loaded")
    : badge("loaded", due ? "on time" : "loaded");
}

const known = (value, show) => (value === null ? "" : show(value));
const days = (value) => known(value, () => span(Number(value)));

const FRESHNESS = [
  { name: "State", cell: standing },
  { name: "Last delivery", cell: (row) => known(row.last_delivery, toSecond) },
  { name: "Last change", cell: (row) => known(row.last_change, toSecond) },
  { name: "Deliveries", class: "number", cell: (row) => count(row.deliveries) },
  { name: "Missing days", class: "number", cell: (row) => count(row.missing_days) },
  { name: "Mean interval", class: "number", cell: (row) => days(row.mean_interval_days) },
  { name: "Longest", class: "number", cell: (row) => days(row.longest_interval_days) },
];

const SHAPE = [
  { name: "Mode", cell: (row) => row.mode },
  { name: "Key", cell: (row) => data(row.key.join(", ")) },
  {
    name: "Columns",
    class: "prose",
    cell: (row) => data(row.columns.map(({ name }) => name).join(", ")),
  },
];

const NAME = {
  name: "Table",
  cell: ({ table }) => h("a", { href: address("deliveries", { table }) }, data(table)),
};

const text = (name, column, kind) => ({
  name,
  class: kind,
  cell: (row) => known(row[column], data),
});
const time = (name, column) => ({ name, cell: (row) => known(row[column], toSecond) });

// Each is shown if it has rows that the user may see.
const AROUND = [
  {
    title: "Alerts",
    note: "The troubles that are not over, or that a receiver has yet to be told of",
    relation: "alerts",
    order: "started DESC",
    columns: [
      { name: "Event", cell: (row) => badge(row.ended ? "loaded" : "refused", row.event) },
      text("Alert", "text", "prose"),
      time("Started", "started"),
      time("Ended", "ended"),
      { name: "Told", cell: (row) => (row.untold > 0 ? badge("late", "not yet") : "yes") },
    ],
  },
  {
    title: "Pulls",
    note: "Where the tables' files are fetched from",
    relation: "pulls",
    order: "table_name",
    columns: [
      text("Table", "table_name"),
      text("Source", "url", "prose"),
      { name: "Files", class: "number", cell: (row) => count(row.files) },
      time("Last new file", "last_news"),
    ],
  },
  {
    title: "Published",
    note: "The Delta tables that each run refreshes",
    relation: "published",
    order: "table_name, url",
    columns: [
      text("Table", "table_name"),
      text("View", "view"),
      { name: "Place", class: "prose", cell: (row) => [h("p", data(row.url)), explained(row)] },
      {
        name: "State",
        cell: (row) => (row.behind === "true" ? badge("late", "behind") : badge("loaded", "up to date")),
      },
      time("Has the load of", "system_time"),
    ],
  },
  {
    title: "Marks",
    note: "Choose one to query at it. A table's diff compares with one.",
    relation: "marks",
    order: "system_time DESC",
    columns: [
      {
        name: "Name",
        cell: ({ name }) => h("a", { href: address("query", { mark: name }) }, data(name)),
      },
      time("Made", "system_time"),
      { name: "Valid time", cell: (row) => known(row.valid_time, moment) },
      text("By", "user_name"),
      text("Reason", "reason", "prose"),
    ],
  },
];

async function aroundCard(visit, { title, note, relation, order, columns }) {
  const rows = await visit.optional(relation, `ORDER BY ${order}`);
  return rows.length > 0 && card(title, note, grid(columns, rows));
}

async function tablesCards(visit) {
  if (visit.tables.length === 0) return empty("You have no grant on any table.");
  if (!visit.has("varve", "freshness")) {
    return [
      card("Tables", null, grid([NAME, ...SHAPE], visit.tables)),
      card("Freshness", null, needsGrant("varve.freshness")),
    ];
  }
  const freshness = new Map(
    (await visit.select("FROM varve.freshness")).map((row) => [row.table_name, row]),
  );
  const rows = visit.tables.map((table) => ({ ...table, ...freshness.get(table.table) }));
  return card(
    "Freshness",
    "When each table was last delivered, and how often it is",
    grid([NAME, ...FRESHNESS], rows),
  );
}

export async function overviewPage(visit) {
  return [
    heading("Overview", `${counted(visit.tables.length, "table")}. All times are UTC.`),
    later(tablesCards(visit)),
    AROUND.map((one) => later(aroundCard(visit, one))),
  ];
}
