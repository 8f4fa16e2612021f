// What several pages are made of.
import { data, fill, h } from "./dom.js";

// The address of a page. Empty parameters are left out.
export function address(page, parameters = {}) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value),
  ).toString();
  return `#/${page}${query && "?"}${query}`;
}

// Shows a page, afresh if it is the one that is shown.
export function go(target) {
  if (target === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = target;
}

export const entityAddress = (table, values) =>
  address("entity", { table: table.table, key: JSON.stringify(values) });

export const heading = (title, note) => h("header", h("h1", title), note && h("p.note", note));

export const card = (title, note, ...body) =>
  h("section.card", title && h("div.title", h("h2", title), note && h("p.note", note)), body);

export const empty = (...text) => h("p.empty", text);

export const needsGrant = (relation) =>
  empty(
    "This comes from ",
    h("code", relation),
    ", which needs a grant on ",
    h("code", '"varve/*"'),
    ".",
  );

export const badge = (state, text = state) =>
  h("span.badge", { "data-state": state.toLowerCase() }, text);

export const problem = ({ code, message, hint }) =>
  h(
    "div.problem",
    { role: "alert" },
    code && h("code", code),
    h(
      "pre",
      message.split("\n").map((line) => [data(line), "\n"]),
    ),
    hint && h("p", "hint: ", data(hint)),
  );

// A place that is filled when `promise` settles.
export function later(promise) {
  const place = h("div.later", { "aria-busy": "true" });
  promise
    .then((content) => fill(place, content))
    .catch((error) => {
      if (error.code === "login-required") dispatchEvent(new Event("logged-out"));
      fill(place, error.name === "AbortError" ? empty("Cancelled.") : problem(error));
    })
    .finally(() => place.removeAttribute("aria-busy"));
  return place;
}

// Each of `columns` is { name, cell(row) }, and may have a class: "number" or "prose".
export const grid = (columns, rows) =>
  h(
    "div.scroll",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map((column) =>
            h("th", { class: column.class, title: column.type }, data(column.name)),
          ),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            columns.map((column) => h("td", { class: column.class }, column.cell(row))),
          ),
        ),
      ),
    ),
  );

export const field = (label, ...controls) =>
  h("label.field", h("span", label), h("span.controls", controls));

// Text, since no browser's picker takes microseconds, with a calendar beside it.
export function timeField(label, name, value, choices = []) {
  const text = h("input", {
    name,
    value,
    placeholder: "now",
    list: `${name}-choices`,
    autocomplete: "off",
  });
  const onchange = (event) => (text.value = event.target.value);
  return field(
    label,
    text,
    h("input", { type: "date", "aria-label": `${label}: choose a day`, onchange }),
    h(
      "datalist",
      { id: `${name}-choices` },
      choices.map((choice) => h("option", { value: choice })),
    ),
  );
}

// `submit` is given the values of the named inputs.
export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return h(selector, { onsubmit }, children);
}
