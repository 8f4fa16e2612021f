// The graph of views and the columns that they are made from.
import { clipped, data, fill, h, pressable, printable, svg } from "./dom.js";
import { counted } from "./format.js";
import { ROW, WIDTH, idOf, layOut, source, target } from "./layout.js";
import { card, empty, field, grid, heading, needsGrant, problem, remember } from "./parts.js";

const CARRY_VALUES = ["identity", "transformation", "aggregation"];

const meansAnyColumn = (row) => row.kind === "unknown" && row.source_column === "*";

const reads = (row, table, column) =>
  row.source_table === table && (row.source_column === column || meansAnyColumn(row));

function drawBox({ name, isView, files, columns, x, y, height }, drawColumn) {
  return svg(
    isView ? "g.box.view" : "g.box",
    svg("rect", { x, y, width: WIDTH, height, rx: 8 }),
    svg("text.name", { x: x + 12, y: y + 20 }, svg("title", printable(name)), clipped(name, 29)),
    svg(
      "text",
      { x: x + 12, y: y + 36 },
      isView ? "view" : `table, from ${counted(files ?? 0, "file")}`,
    ),
    [...columns].map((column) => drawColumn(name, column)),
  );
}

const columnName = (table, column) =>
  table === null ? "" : data(column === null ? table : `${table}.${column}`);

function details(name, upstream, downstream) {
  const how = [
    { name: "Kind", cell: (row) => row.kind },
    {
      name: "Transformation",
      class: "prose",
      cell: (row) => row.transformation && h("code", data(row.transformation)),
    },
  ];
  const from = {
    name: "Column",
    cell: (row) =>
      meansAnyColumn(row)
        ? ["any of ", data(row.source_table)]
        : columnName(row.source_table, row.source_column),
  };
  const file = { name: "Latest file", cell: (row) => row.last_file && data(row.last_file) };
  const to = { name: "Column", cell: (row) => columnName(row.table_name, row.column_name) };
  return [
    upstream.length > 0 &&
      card([name(), " comes from"], null, grid([from, ...how, file], upstream)),
    downstream.length > 0 && card([name(), " goes into"], null, grid([to, ...how], downstream)),
  ];
}

// Draws `steps`, and returns the drawing with a function that lights up a column's paths.
function graph(steps, moreColumns, pick) {
  const { boxes, places, paths, width, height } = layOut(steps, moreColumns);
  const edge = (row, d) =>
    svg(CARRY_VALUES.includes(row.kind) ? "path.edge" : "path.edge.indirect", { d });
  const edges = new Map([...paths].map(([row, path]) => [row, edge(row, path)]));
  const shapes = new Map();
  const drawColumn = (table, column) => {
    const { x, y } = places.get(idOf(table, column));
    const name = column === "*" ? "(its rows, or any column)" : column;
    const shape = svg(
      "g.column",
      pressable(() => pick(table, column).scrollIntoView({ block: "nearest" })),
      svg("title", printable(`${table}.${name}`)),
      svg("rect", { x: x + 5, y: y - ROW / 2 + 1, width: WIDTH - 10, height: ROW - 2, rx: 4 }),
      svg("text", { x: x + 12, y: y + 4 }, clipped(name, 31)),
    );
    shapes.set(idOf(table, column), shape);
    return shape;
  };
  const drawing = svg(
    "svg.chart.graph",
    { viewBox: `0 0 ${width} ${height}`, width },
    [...edges.values()],
    boxes.map((box) => drawBox(box, drawColumn)),
  );
  const light = ({ table, column, upstream, downstream }) => {
    const id = idOf(table, column);
    const before = new Set([id, ...upstream.map(source)]);
    const after = new Set([id, ...downstream.map(target)]);
    for (const [row, path] of edges) {
      const isLit = before.has(target(row)) || after.has(source(row)) || reads(row, table, column);
      path.classList.toggle("lit", isLit);
    }
    for (const [other, shape] of shapes) {
      shape.classList.toggle("lit", before.has(other) || after.has(other));
      shape.classList.toggle("chosen", other === id);
    }
  };
  return { drawing, light };
}

// Where any column of a table may be read, each of them is there to be chosen.
function possibleColumns(visit, steps) {
  const names = new Set(steps.filter(meansAnyColumn).map((row) => row.source_table));
  return visit.tables
    .filter(({ table }) => names.has(table))
    .flatMap(({ table, columns }) => columns.map(({ name }) => [table, name]));
}

function explorer(visit, rows) {
  const steps = rows.filter((row) => row.depth === "1");
  const [canvas, below] = [h("div.wide.canvas"), h("div.details")];
  let [light, chosen] = [null, null];
  const pick = (table, column) => {
    const upstream = rows.filter((row) => target(row) === idOf(table, column));
    const downstream = rows.filter((row) => reads(row, table, column));
    chosen = { table, column, upstream, downstream };
    light?.(chosen);
    fill(
      below,
      details(() => columnName(table, column), upstream, downstream),
    );
    remember({ of: table, column });
    return below;
  };
  const search = (text) => {
    const has = (table, column) => `${table}.${column}`.toLowerCase().includes(text.toLowerCase());
    const found = steps.filter(
      (row) => has(row.table_name, row.column_name) || has(row.source_table ?? "", row.source_column ?? ""),
    );
    const drawn = found.length > 0 ? graph(found, possibleColumns(visit, found), pick) : {};
    light = drawn.light;
    fill(canvas, drawn.drawing ?? empty("No view or column has this in its name."));
    if (chosen) light?.(chosen);
    remember({ find: text });
  };
  const given = Object.fromEntries(visit.parameters);
  const oninput = ({ target: input }) => search(input.value.trim());
  search(given.find ?? "");
  if (given.of && given.column) pick(given.of, given.column);
  const note =
    "Choose a column. A solid line carries its values; a dashed one decides which rows count, or may.";
  const finder = field("Find", h("input", { type: "search", name: "find", value: given.find, oninput }));
  return [card("Views and their sources", note, h("div.bar.filters", finder), canvas), below];
}

export async function lineagePage(visit) {
  const title = heading("Lineage", "Where each column of each view comes from");
  if (!visit.has("varve", "lineage")) return [title, card(null, null, needsGrant("varve.lineage"))];
  const [rows, broken] = await Promise.all([
    visit.select("SELECT * EXCLUDE (steps) FROM varve.lineage"),
    visit.optional("views", "WHERE code IS NOT NULL ORDER BY table_name"),
  ]);
  visit.signal.throwIfAborted();
  const warnings = visit.has("varve", "views")
    ? broken.length > 0 &&
      h("details.warnings", h("summary", `${counted(broken.length, "view")} that you cannot read, left out`), broken.map(problem))
    : h("p.note", 'A view that you cannot read is left out. A grant on "varve/views" lists those.');
  const none = empty("There are no views. Add one to varve.toml, as ", h("code", '[views."reports/name"]'), ".");
  return [title, warnings, rows.length > 0 ? explorer(visit, rows) : broken.length === 0 && card(null, null, none)];
}
