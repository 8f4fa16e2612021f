// A table's inserts, updates and deletes over valid time: a row of bars for each.
import { sqlName } from "./api.js";
import { svg } from "./dom.js";
import { addDays, count, counted, dayOf, moment } from "./format.js";
import { address, card, empty } from "./parts.js";

const OPS = ["insert", "update", "delete"];
const [WIDTH, LEFT, RIGHT, ROW, BAR] = [1000, 110, 30, 70, 48];
const [MOST_BARS, WIDEST_STEP, LABEL_WIDTH] = [300, 96, 90];
const UNITS = [
  ["day", "YYYY-MM-DD"],
  ["month", "YYYY-MM"],
  ["year", "YYYY"],
];

const total = (rows, op) => rows.reduce((sum, row) => sum + Number(row[op]), 0);

// By the finest unit that leaves few enough.
function periodsOf(days) {
  const by = ([unit, pattern]) => ({
    unit,
    groups: [...Map.groupBy(days, (day) => day.latest.slice(0, pattern.length))],
  });
  const { unit, groups } =
    UNITS.map(by).find((one) => one.groups.length <= MOST_BARS) ?? by(UNITS.at(-1));
  const periods = groups.map(([label, rows], i) => ({
    label,
    from: i > 0 ? moment(groups[i - 1][1].at(-1).latest) : addDays(dayOf(rows[0].latest), -1),
    to: moment(rows.at(-1).latest),
    counts: OPS.map((op) => total(rows, op)),
  }));
  return { unit, periods };
}

// The first load inserts the whole table, which would flatten every other bar; so it may overflow.
function scaleOf(periods, row) {
  const [first, ...rest] = periods.map(({ counts }) => counts[row]);
  const highest = Math.max(0, ...rest);
  return OPS[row] === "insert" && highest > 0 && first > 4 * highest
    ? highest
    : Math.max(first, highest);
}

function bar(op, value, scale, { x, base, step }) {
  if (value === 0) return null;
  const height = Math.max(2, Math.min(1, value / scale) * BAR);
  const width = step * 0.7;
  const isLabelled = value > scale || step > 7 * count(value).length + 6;
  return [
    svg("rect", { "data-state": op, x: x - width / 2, y: base - height, width, height }),
    value > scale &&
      svg("path.break", { d: `M${x - width / 2 - 1} ${base - BAR + 14}l${width + 2} -5` }),
    isLabelled && svg("text.middle", { x, y: base - height - 4 }, count(value)),
  ];
}

function chart(table, days, periods) {
  const step = Math.min(WIDEST_STEP, (WIDTH - LEFT - RIGHT) / periods.length);
  const scales = OPS.map((_, row) => scaleOf(periods, row));
  const bottom = ROW * OPS.length;
  const labelEvery = Math.ceil(LABEL_WIDTH / step);
  const axis = (op, row) => [
    svg("line", { x1: LEFT, x2: WIDTH, y1: ROW * (row + 1), y2: ROW * (row + 1) }),
    svg("text.total", { x: 0, y: ROW * (row + 1) - 20 }, count(total(days, op))),
    svg("text", { x: 0, y: ROW * (row + 1) - 3 }, total(days, op) === 1 ? op : `${op}s`),
    scales[row] > 0 &&
      step < 40 &&
      svg("text.end", { x: LEFT - 12, y: ROW * (row + 1) - BAR + 9 }, count(scales[row])),
  ];
  const column = ({ label, from, to, counts }, i) => {
    const x = LEFT + (i + 0.5) * step;
    const title = `${label}: ${OPS.map((op, row) => counted(counts[row], op)).join(", ")}`;
    return svg(
      "a.period",
      { href: address("diff", { table: table.table, from, to }) },
      svg("title", title),
      svg("rect.target", { x: x - step / 2, y: 0, width: step, height: bottom }),
      OPS.map((op, row) => bar(op, counts[row], scales[row], { x, base: ROW * (row + 1), step })),
      i % labelEvery === 0 && svg("text.middle", { x, y: bottom + 18 }, label),
    );
  };
  return svg(
    "svg.chart.changes",
    { viewBox: `0 0 ${WIDTH} ${bottom + 24}` },
    OPS.map(axis),
    periods.map(column),
  );
}

export async function changesChart(visit, table) {
  const counts = OPS.map((op) => `count(*) FILTER (_op = '${op}') AS "${op}"`);
  const days = await visit.select(
    `SELECT max(_valid_from) AS latest, ${counts} FROM ${sqlName(table, "__events")} GROUP BY _valid_from::DATE ORDER BY 1`,
  );
  if (days.length === 0) return card("Changes", null, empty("There are no rows to see yet."));
  const { unit, periods } = periodsOf(days);
  return card(
    "Changes",
    `Each ${unit} that changed something. Choose one to see its diff.`,
    chart(table, days, periods),
  );
}
