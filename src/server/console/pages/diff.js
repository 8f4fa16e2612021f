// How a table differs between two sides, each with its own two times or a mark.
import { compare, sqlName } from "./api.js";
import { cellData, data, h } from "./dom.js";
import { addDays, count, dayOf, moment } from "./format.js";
import {
  address,
  badge,
  card,
  empty,
  entityAddress,
  form,
  go,
  grid,
  markField,
  offsetOf,
  pager,
  refill,
  remember,
  systemTimeField,
  timeField,
} from "./parts.js";

const PAGE_SIZE = 500;
const SIDES = ["from", "to"];

function diffGrid(table, { columns, changes }) {
  const valueOf = ({ op, cells }, i) => (op === "delete" ? cells[i].from : cells[i].to);
  const isUpdated = ({ op, cells }, i) => op === "update" && cells[i].differs;
  const places = table.key.map((name) => columns.findIndex((one) => one.key && one.name === name));
  const hasKey = places.length > 0 && !places.includes(-1);
  const cell = (change, i) => {
    const value = valueOf(change, i);
    if (hasKey && columns[i].key) {
      const key = places.map((place) => valueOf(change, place));
      return h("a", { href: entityAddress(table, key) }, data(value));
    }
    if (isUpdated(change, i))
      return [h("del", cellData(change.cells[i].from)), " ", h("ins", cellData(value))];
    return h("span", { class: change.op === "update" && "same" }, cellData(value));
  };
  const rank = (i) => (columns[i].key ? 0 : changes.some((one) => isUpdated(one, i)) ? 1 : 2);
  const shown = columns
    .map(({ name, number }, i) => ({
      name,
      class: number && "number",
      rank: rank(i),
      cell: (change) => cell(change, i),
    }))
    .sort((a, b) => a.rank - b.rank);
  return grid([{ name: "", cell: ({ op }) => badge(op) }, ...shown], changes);
}

async function diffCard(visit, table, given, offset, turn) {
  const [from, to] = SIDES.map((side) => ({
    valid_time: given[side],
    system_time: given[`${side}_system`],
    mark: given[`${side}_mark`],
  }));
  const sides = { table: table.table, from, to, offset, limit: PAGE_SIZE };
  const diff = await compare(sides, visit.signal);
  const total = diff.inserted + diff.updated + diff.deleted;
  if (total === 0) return card(null, null, empty("The table is the same on both sides, at these times."));
  const totals = [
    badge("insert", `${count(diff.inserted)} inserted`),
    badge("update", `${count(diff.updated)} updated`),
    badge("delete", `${count(diff.deleted)} deleted`),
  ];
  const page = { offset, shown: diff.changes.length, total, size: PAGE_SIZE };
  return card("Differences", totals, diffGrid(table, diff), pager(page, turn));
}

export async function diffPage(visit, table) {
  const [latest, marks] = await Promise.all([
    visit.select(
      `SELECT DISTINCT _valid_from FROM ${sqlName(table, "__events")} ORDER BY 1 DESC LIMIT 100`,
    ),
    visit.optional("marks", "ORDER BY system_time DESC"),
  ]);
  visit.signal.throwIfAborted();
  const choices = latest.map((row) => moment(row._valid_from));
  // `system` is the system time of both sides.
  const { system, offset, ...asked } = Object.fromEntries(visit.parameters);
  const given = { from_system: system, to_system: system, ...asked };
  if (!Object.keys(asked).some((name) => SIDES.includes(name.split("_")[0]))) {
    if (choices.length === 0) return empty("There are no rows to see yet.");
    Object.assign(given, { from: choices[1] ?? addDays(dayOf(choices[0]), -1), to: choices[0] });
    remember({ from: given.from, to: given.to });
  }
  // A time that stayed in its field would take the place of the mark's own.
  const clearTimes = (name) => ({ target }) => {
    if (target.name !== `${name}_mark` || !target.value) return;
    const fields = target.form.elements;
    fields[name].value = fields[`${name}_system`].value = "";
    if (fields.to.value === fields.to.defaultValue && !fields.to_mark.value) fields.to.value = "";
  };
  const side = (label, name) =>
    h(
      "div.bar",
      { oninput: clearTimes(name) },
      timeField(`${label}: valid time`, name, given[name], choices),
      systemTimeField("As believed at", `${name}_system`, given[`${name}_system`]),
      markField(`${name}_mark`, given[`${name}_mark`], marks),
      name === "to" && h("button.primary", "Compare"),
    );
  const result = h("div");
  const turn = (to) => {
    remember({ offset: to });
    refill(result, diffCard(visit, table, given, to, turn));
  };
  turn(offsetOf(offset));
  return [
    form(
      "form.sides",
      (values) => go(address("diff", { table: table.table, ...values })),
      side("From", "from"),
      side("To", "to"),
      h("p.note", "A time that is left empty is the mark's, or else now. With no mark of its own, To takes the valid time of From's."),
    ),
    result,
  ];
}
