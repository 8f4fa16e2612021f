// The graph of views and the columns that they are made from.
import { clipped, data, fill, h, pressable, printable, svg } from "./dom.js";
import { counted } from "./format.js";
import { card, empty, grid, heading, needsGrant } from "./parts.js";

const [WIDTH, GAP, HEAD, ROW, MARGIN] = [250, 90, 44, 24, 20];
const CARRY_VALUES = ["identity", "transformation", "aggregation"];

const idOf = (table, column) => JSON.stringify([table, column]);
const target = (row) => idOf(row.table_name, row.column_name);
const source = (row) => idOf(row.source_table, row.source_column);

// A box for each table and view, a layer to the right of all that it is made from.
function layOut(rows) {
  const boxes = new Map();
  const add = (name, column) => {
    if (!boxes.has(name)) boxes.set(name, { name, layer: 0, columns: new Set() });
    boxes.get(name).columns.add(column);
    return boxes.get(name);
  };
  for (const row of rows) {
    const view = add(row.table_name, row.column_name);
    view.layer = Math.max(view.layer, Number(row.depth));
    if (row.source_table !== null) add(row.source_table, row.source_column).files = row.files;
  }
  const [bottoms, places] = [[], new Map()];
  for (const box of boxes.values()) {
    Object.assign(box, {
      x: 1 + box.layer * (WIDTH + GAP),
      y: bottoms[box.layer] ?? 1,
      height: HEAD + ROW * box.columns.size + 6,
    });
    bottoms[box.layer] = box.y + box.height + MARGIN;
    [...box.columns].forEach((column, i) =>
      places.set(idOf(box.name, column), { x: box.x, y: box.y + HEAD + ROW * (i + 0.5) }),
    );
  }
  return {
    boxes: [...boxes.values()],
    places,
    width: bottoms.length * (WIDTH + GAP) - GAP + 2,
    height: Math.max(...bottoms.flat()),
  };
}

function edge(row, places) {
  const [from, to] = [places.get(source(row)), places.get(target(row))];
  const path = `M${from.x + WIDTH} ${from.y}C${from.x + WIDTH + GAP / 2} ${from.y} ${to.x - GAP / 2} ${to.y} ${to.x} ${to.y}`;
  return svg(CARRY_VALUES.includes(row.kind) ? "path.edge" : "path.edge.indirect", { d: path });
}

function drawBox({ name, layer, files, columns, x, y, height }, drawColumn) {
  return svg(
    layer === 0 ? "g.box" : "g.box.view",
    svg("rect", { x, y, width: WIDTH, height, rx: 8 }),
    svg("text.name", { x: x + 12, y: y + 20 }, svg("title", printable(name)), clipped(name, 29)),
    svg(
      "text",
      { x: x + 12, y: y + 36 },
      layer > 0 ? "view" : `table, from ${counted(files ?? 0, "file")}`,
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
  const from = { name: "Column", cell: (row) => columnName(row.source_table, row.source_column) };
  const file = { name: "Latest file", cell: (row) => row.last_file && data(row.last_file) };
  const to = { name: "Column", cell: (row) => columnName(row.table_name, row.column_name) };
  return [
    upstream.length > 0 &&
      card([name(), " comes from"], null, grid([from, ...how, file], upstream)),
    downstream.length > 0 && card([name(), " goes into"], null, grid([to, ...how], downstream)),
  ];
}

function graph(rows) {
  const { boxes, places, width, height } = layOut(rows);
  const direct = rows.filter((row) => row.depth === "1" && row.source_table !== null);
  const edges = new Map(direct.map((row) => [row, edge(row, places)]));
  const [shapes, below] = [new Map(), h("div")];

  const pick = (table, column) => {
    const id = idOf(table, column);
    const [upstream, downstream] = [target, source].map((end) =>
      rows.filter((row) => end(row) === id),
    );
    const [before, after] = [upstream.map(source), downstream.map(target)].map(
      (ids) => new Set([id, ...ids]),
    );
    for (const [row, path] of edges)
      path.classList.toggle("lit", before.has(target(row)) || after.has(source(row)));
    for (const [other, shape] of shapes) {
      shape.classList.toggle("lit", before.has(other) || after.has(other));
      shape.classList.toggle("chosen", other === id);
    }
    fill(
      below,
      details(() => columnName(table, column), upstream, downstream),
    );
  };
  const drawColumn = (table, column) => {
    const { x, y } = places.get(idOf(table, column));
    const name = column === "*" ? "(its rows)" : (column ?? "(any column)");
    const shape = svg(
      "g.column",
      pressable(() => pick(table, column)),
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
  const note =
    "Choose a column. A solid line carries its values; a dashed one decides which rows count.";
  return [card("Views and their sources", note, h("div.wide", drawing)), below];
}

export async function lineagePage(visit) {
  const title = heading("Lineage", "Where each column of each view comes from");
  if (!visit.has("varve", "lineage")) return [title, card(null, null, needsGrant("varve.lineage"))];
  const rows = await visit.select("SELECT * EXCLUDE (steps) FROM varve.lineage");
  if (rows.length > 0) return [title, graph(rows)];
  return [
    title,
    card(
      null,
      null,
      empty(
        "There are no views. Add one to varve.toml, as ",
        h("code", '[views."reports/name"]'),
        ".",
      ),
    ),
  ];
}
