// Beliefs as rectangles, on valid time against system time. Each axis has one even step for each
// time that occurs, since a correction seconds later must show beside a period of years.
import { choose, clipped, h, pressable, printable, svg } from "./dom.js";
import { toSecond } from "./format.js";

const [WIDTH, TOP, RIGHT, BOTTOM, HUES] = [960, 26, 8, 52, 6];
const [LEAST_STEP, ROOMY_STEP, LINE, MOST_LINES, CHARACTER] = [84, 240, 17, 4, 7.2];

// place(period) counts steps; an open end is one past the last time.
function axisOf(periods) {
  const times = [...new Set(periods.flat())].filter((time) => time !== null).sort();
  const places = new Map(times.map((time, i) => [time, i]));
  const steps = Math.max(1, times.length - (periods.some(([, to]) => to === null) ? 0 : 1));
  return { times, steps, place: ([from, to]) => [places.get(from) ?? 0, places.get(to) ?? steps] };
}

// The belief that this one corrected, or else the one that it follows.
function predecessor({ valid: [from], system: [since] }, beliefs) {
  const holds = ([start, end]) => start <= from && (end === null || from < end);
  const corrected = ({ valid, system }) => since !== null && system[1] === since && holds(valid);
  return beliefs.find(corrected) ?? beliefs.find(({ valid }) => valid[1] === from);
}

// What to write in a rectangle: first the cells that are news.
function cellsOf(belief, beliefs, labelled) {
  const before = predecessor(belief, beliefs)?.values ?? belief.values;
  const isNews = ({ i }) => before[i] !== belief.values[i];
  return labelled
    .toSorted((a, b) => isNews(b) - isNews(a))
    .map(({ i, name }) => ({ name, value: belief.values[i] ?? "NULL" }));
}

function labels(cells, { x, y, width, height }) {
  const room = Math.floor((width - 14) / CHARACTER);
  return cells.slice(0, Math.min(MOST_LINES, Math.floor((height - 8) / LINE))).map((cell, line) => {
    const value = clipped(cell.value, room);
    const spare = room - value.length - 1;
    const name = spare >= Math.min(8, cell.name.length) && `${clipped(cell.name, spare)} `;
    return svg("text", { x: x + 8, y: y + LINE * (line + 1) + 1 }, name, svg("tspan.value", value));
  });
}

function tick(time, x, y, anchor) {
  const [day, clock] = toSecond(time).split(" ");
  return svg(
    "text",
    { x, y, "text-anchor": anchor },
    svg("title", time),
    day,
    clock && svg("tspan", { x, dy: 13 }, clock),
  );
}

function axes({ valid, system, left, right, base, across, up }) {
  return [
    valid.times.map((time, i) => [
      svg("line", { x1: left + i * across, x2: left + i * across, y1: TOP, y2: base + 20 }),
      i < valid.steps
        ? tick(time, left + i * across + 5, base + 17, "start")
        : tick(time, right - 5, base + 44, "end"),
    ]),
    system.times.map((time, i) => [
      svg("line", { x1: 0, x2: right, y1: base - i * up, y2: base - i * up }),
      tick(time, left - 8, base - i * up - 17, "end"),
    ]),
    system.times.length > 0 && svg("text.axis", { x: 0, y: 12 }, "↑ System time"),
    svg("text.axis", { x: left, y: base + BOTTOM - 4 }, "Valid time →"),
  ];
}

function frameOf(beliefs, cells) {
  const [valid, system] = ["valid", "system"].map((axis) =>
    axisOf(beliefs.map((one) => one[axis])),
  );
  const lengths = cells.map(([first]) => (first ? first.name.length + first.value.length + 4 : 0));
  const wanted = Math.min(ROOMY_STEP, Math.max(...lengths) * CHARACTER);
  const left = system.times.length > 0 ? 86 : 0;
  const across = Math.max(LEAST_STEP, wanted, (WIDTH - left - RIGHT) / valid.steps);
  const up = Math.min(84, Math.max(34, 400 / system.steps));
  const [right, base] = [left + across * valid.steps, TOP + up * system.steps];
  return { valid, system, left, right, base, across, up };
}

function boxOf(belief, { valid, system, left, base, across, up }) {
  const [[x1, x2], [y1, y2]] = [valid.place(belief.valid), system.place(belief.system)];
  return {
    x: left + x1 * across + 2,
    y: base - y2 * up + 2,
    width: (x2 - x1) * across - 4,
    height: (y2 - y1) * up - 4,
  };
}

// `labelled` are the columns to write in a rectangle. Choosing one marks its row in `rows`.
export function plane(beliefs, labelled, rows) {
  const cells = beliefs.map((belief) => cellsOf(belief, beliefs, labelled));
  const frame = frameOf(beliefs, cells);
  const hues = [...new Set(beliefs.map(({ values }) => JSON.stringify(values)))];

  const rectangle = (belief, n) => {
    const pick = () => {
      const row = rows.querySelector("tbody").children[n];
      choose(drawing, shape);
      choose(rows, row);
      row.scrollIntoView({ block: "nearest" });
    };
    const box = boxOf(belief, frame);
    const shape = svg(
      "g.belief",
      {
        ...pressable(pick),
        "data-hue": hues.indexOf(JSON.stringify(belief.values)) % HUES,
        "data-past": belief.system[1] !== null,
      },
      svg("title", cells[n].map(({ name, value }) => printable(`${name}: ${value}`)).join("\n")),
      svg("rect", { ...box, rx: 4 }),
      labels(cells[n], box),
    );
    return shape;
  };

  const width = Math.round(frame.right + RIGHT);
  const size = {
    viewBox: `0 0 ${width} ${frame.base + BOTTOM}`,
    width: width > WIDTH ? width : "100%",
  };
  const drawing = svg("svg.chart.plane", size, axes(frame), beliefs.map(rectangle));
  const onchange = (event) => drawing.setAttribute("width", event.target.checked ? "100%" : width);
  const fit = h("label.note", h("input", { type: "checkbox", onchange }), " Fit to the page");
  return [h("div.wide", drawing), width > WIDTH && fit];
}
