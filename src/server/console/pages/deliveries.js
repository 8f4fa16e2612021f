// A table's calendar of deliveries, and its chart of changes.
import { changesChart } from "./changes.js";
import { choose, data, fill, h } from "./dom.js";
import { addDays, count, counted, dayOf, moment, toSecond } from "./format.js";
import { address, badge, card, empty, later, needsGrant, problem } from "./parts.js";

// A day with several deliveries shows the first of these that any has.
const STATES = ["refused", "corrected", "loaded", "withdrawn", "missing"];
const MOST_FILES = 12;

const stateOf = (deliveries) =>
  STATES.find((state) => deliveries.some((one) => one.state === state));

function deliveryDetail(delivery) {
  const files = JSON.parse(delivery.files);
  const isRefused = delivery.state === "refused";
  return h(
    "div.delivery",
    h("h3", moment(delivery.delivery), badge(delivery.state)),
    delivery.state === "missing" && h("p.note", "No file came for this day."),
    delivery.system_time &&
      h(
        "p.note",
        `${isRefused ? "Earlier files stand, loaded" : "Loaded"} at ${toSecond(delivery.system_time)}`,
      ),
    h(
      "ul.files",
      files.slice(0, MOST_FILES).map((file) => h("li", data(file))),
    ),
    files.length > MOST_FILES &&
      h("p.note", `and ${counted(files.length - MOST_FILES, "more file")}`),
    isRefused && problem(delivery),
  );
}

function dayDetail(table, day, deliveries) {
  const last = moment(deliveries.at(-1).delivery);
  const href = address("diff", {
    table: table.table,
    from: `${addDays(day, -1)} 23:59:59.999999`,
    to: last,
  });
  return [
    deliveries.map(deliveryDetail),
    deliveries.some((one) => one.system_time) && h("a", { href }, "What this day changed"),
  ];
}

function monthGrid(month, days, pick) {
  const first = new Date(`${month}-01`);
  const cells = Array.from({ length: (first.getUTCDay() + 6) % 7 }, () => h("span"));
  for (let day = `${month}-01`; day.startsWith(month); day = addDays(day, 1)) {
    const number = Number(day.slice(-2));
    const state = days.has(day) && stateOf(days.get(day));
    const attributes = {
      "data-day": day,
      "data-state": state,
      title: `${day}: ${state}`,
      onclick: () => pick(day),
    };
    cells.push(state ? h("button", attributes, number) : h("span", number));
  }
  return h(
    "div.month",
    h("h3", first.toLocaleString("en-US", { month: "long", year: "numeric", timeZone: "UTC" })),
    h(
      "div.days",
      [..."MTWTFSS"].map((letter) => h("b", letter)),
      cells,
    ),
  );
}

function calendar(table, deliveries) {
  const days = Map.groupBy(deliveries, (one) => dayOf(one.delivery));
  const years = Map.groupBy(days.keys(), (day) => day.slice(0, 4));
  const [yearRow, months, detail] = [h("div.years"), h("div.months"), h("aside.day")];
  const pick = (day) => {
    choose(months, months.querySelector(`[data-day="${day}"]`));
    fill(detail, dayDetail(table, day, days.get(day)));
  };
  const isRefused = (day) => stateOf(days.get(day)) === "refused";
  const showYear = (year) => {
    const own = years.get(year);
    choose(yearRow, yearRow.querySelector(`[value="${year}"]`));
    fill(
      months,
      [...new Set(own.map((day) => day.slice(0, 7)))].map((month) => monthGrid(month, days, pick)),
    );
    pick(
      own.findLast(isRefused) ??
        own.findLast((day) => stateOf(days.get(day)) !== "missing") ??
        own[0],
    );
  };
  const yearButton = ([year, own]) =>
    h(
      "button",
      { value: year, onclick: () => showYear(year) },
      year,
      own.some(isRefused) && h("i.dot", { title: "A delivery was refused" }),
    );
  fill(yearRow, [...years].map(yearButton));
  showYear([...years.keys()].at(-1));
  return [years.size > 1 && yearRow, h("div.calendar", months, detail)];
}

function legend(deliveries) {
  const totals = Map.groupBy(deliveries, (one) => one.state);
  const states = [
    "loaded",
    "corrected",
    "refused",
    "missing",
    ...(totals.has("withdrawn") ? ["withdrawn"] : []),
  ];
  return states.map((state) => badge(state, `${count(totals.get(state)?.length ?? 0)} ${state}`));
}

async function calendarCard(visit, table) {
  if (!visit.has("varve", "deliveries"))
    return card("Calendar", null, needsGrant("varve.deliveries"));
  const deliveries = await visit.select(
    "FROM varve.deliveries WHERE table_name = $1 ORDER BY delivery",
    table.table,
  );
  if (deliveries.length === 0)
    return card("Calendar", null, empty("Nothing has been delivered yet."));
  return card("Calendar", legend(deliveries), calendar(table, deliveries));
}

export async function deliveriesPage(visit, table) {
  return [later(calendarCard(visit, table)), later(changesChart(visit, table))];
}
