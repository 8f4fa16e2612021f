// Each table that the user can see, and how fresh it is.
import { data, h } from "./dom.js";
import { count, counted, span, toSecond } from "./format.js";
import { address, badge, card, empty, grid, heading, needsGrant } from "./parts.js";

function standing({ deliveries, refused, overdue, lateness_days, due }) {
  const late = lateness_days === null ? "overdue" : `${span(Number(lateness_days))} late`;
  const troubles = [
    refused > 0 && badge("refused", `${count(refused)} refused`),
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
  { name: "Mean interval", class: "number", cell: (row) => days(row.mean_interval_days) },
  { name: "Longest", class: "number", cell: (row) => days(row.longest_interval_days) },
  { name: "Missing days", class: "number", cell: (row) => count(row.missing_days) },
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

export async function overviewPage(visit) {
  const title = heading("Overview", `${counted(visit.tables.length, "table")}. All times are UTC.`);
  if (visit.tables.length === 0) return [title, empty("You have no grant on any table.")];
  if (!visit.has("varve", "freshness")) {
    return [
      title,
      card("Tables", null, grid([NAME, ...SHAPE], visit.tables)),
      card("Freshness", null, needsGrant("varve.freshness")),
    ];
  }
  const freshness = new Map(
    (await visit.select("FROM varve.freshness")).map((row) => [row.table_name, row]),
  );
  const rows = visit.tables.map((table) => ({ ...table, ...freshness.get(table.table) }));
  return [
    title,
    card(
      "Freshness",
      "When each table was last delivered, and how often it is",
      grid([NAME, ...FRESHNESS], rows),
    ),
  ];
}
