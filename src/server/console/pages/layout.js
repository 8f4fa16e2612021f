// Where the boxes and lines of the lineage graph go.

export const [WIDTH, GAP, HEAD, ROW] = [250, 90, 44, 24];
const [MARGIN, LANE] = [20, 6];

export const idOf = (table, column) => JSON.stringify([table, column]);
export const target = (row) => idOf(row.table_name, row.column_name);
export const source = (row) => idOf(row.source_table, row.source_column);

const left = (layer) => 1 + layer * (WIDTH + GAP);

// A box for each table and view, a layer to the right of all that it is made from.
function boxesOf(steps, moreColumns) {
  const boxes = new Map();
  const add = (name, column) => {
    if (!boxes.has(name)) boxes.set(name, { name, columns: new Set(), sources: new Set() });
    boxes.get(name).columns.add(column);
    return boxes.get(name);
  };
  for (const row of steps) {
    const view = Object.assign(add(row.table_name, row.column_name), { isView: true });
    if (row.source_table === null) continue;
    const isView = row.source_is_view === "true";
    const from = add(row.source_table, row.source_column);
    view.sources.add(Object.assign(from, { files: row.files }, isView && { isView }));
  }
  for (const [table, column] of moreColumns) add(table, column);
  const layerOf = (box) => (box.layer ??= Math.max(-1, ...[...box.sources].map(layerOf)) + 1);
  boxes.forEach(layerOf);
  return [...boxes.values()];
}

// `steps` are the rows of varve.lineage that are one step long. `moreColumns` are pairs of a table
// and a column, which get a place though no step names them.
export function layOut(steps, moreColumns) {
  const boxes = boxesOf(steps, moreColumns);
  const [bottoms, places, lanes] = [[], new Map(), new Map()];
  const take = (layer, height) => {
    const top = bottoms[layer] ?? 1;
    bottoms[layer] = top + height;
    return top;
  };
  for (const box of boxes) {
    box.height = HEAD + ROW * box.columns.size + 6;
    Object.assign(box, { x: left(box.layer), y: take(box.layer, box.height + MARGIN) });
    [...box.columns].forEach((column, i) =>
      places.set(idOf(box.name, column), { ...box, y: box.y + HEAD + ROW * (i + 0.5) }),
    );
  }
  // A line passes a layer in a lane below its boxes. Behind one, it would seem to come out of it.
  const pathOf = (row) => {
    const [from, to] = [places.get(source(row)), places.get(target(row))];
    let [path, y] = [`M${from.x + WIDTH} ${from.y}`, from.y];
    for (let layer = from.layer + 1; layer <= to.layer; layer++) {
      const [lane, x] = [`${layer} ${source(row)}`, left(layer)];
      if (layer < to.layer && !lanes.has(lane)) lanes.set(lane, take(layer, LANE));
      const next = layer < to.layer ? lanes.get(lane) : to.y;
      path += `C${x - GAP / 2} ${y} ${x - GAP / 2} ${next} ${x} ${next}`;
      if (layer < to.layer) path += `h${WIDTH}`;
      y = next;
    }
    return path;
  };
  const drawn = steps.filter((row) => row.source_table !== null);
  const paths = new Map(drawn.map((row) => [row, pathOf(row)]));
  const [width, height] = [left(bottoms.length) - GAP + 1, Math.max(...bottoms.flat())];
  return { boxes, places, paths, width, height };
}
