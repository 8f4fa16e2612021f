// The frame: logging in, the menu, and which page an address shows.
import { Visit, logIn, logOut, readCatalog } from "./api.js";
import { deliveriesPage } from "./deliveries.js";
import { diffPage } from "./diff.js";
import { data, fill, h } from "./dom.js";
import { entityPage } from "./entity.js";
import { lineagePage } from "./lineage.js";
import { overviewPage } from "./overview.js";
import { address, empty, field, form, heading, later, problem } from "./parts.js";
import { queryPage } from "./query.js";
import { tasksPage } from "./tasks.js";

const PAGES = new Map([
  ["", { title: "Overview", show: overviewPage }],
  ["query", { title: "Query", show: queryPage }],
  ["lineage", { title: "Lineage", show: lineagePage }],
  ["tasks", { title: "Tasks and errors", show: tasksPage }],
]);

const TABLE_PAGES = new Map([
  ["deliveries", { title: "Deliveries", show: deliveriesPage }],
  ["diff", { title: "Diff", show: diffPage }],
  ["entity", { title: "Entity", show: entityPage }],
]);

let catalog = null;
let leaving = new AbortController();

const brand = () => h("div.brand", h("img", { src: "icon.svg", alt: "" }), "Varve");

const link = (href, isCurrent, text) => h("a", { href, "aria-current": isCurrent && "page" }, text);

function menu(page, visit) {
  const tableLink = ({ table }) =>
    link(
      address(TABLE_PAGES.has(page) ? page : "deliveries", { table }),
      table === visit.parameters.get("table"),
      data(table),
    );
  return h(
    "nav.menu",
    brand(),
    [...PAGES].map(([name, { title }]) => link(address(name), name === page, title)),
    h("h2", "Tables"),
    h("div.tables", visit.tables.map(tableLink)),
    h(
      "footer",
      data(catalog.user),
      h("button", { id: "log-out", onclick: () => logOut().finally(start) }, "Log out"),
    ),
  );
}

function tablePage(page, visit) {
  const table = visit.tables.find((one) => one.table === visit.parameters.get("table"));
  if (!table)
    return [heading("No such table"), empty("It does not exist, or you have no grant on it.")];
  const key = table.key.length > 0 && [
    ", keyed by ",
    table.key.map((name, i) => [i > 0 && ", ", h("code", data(name))]),
  ];
  const tabs = [...TABLE_PAGES].map(([name, { title }]) =>
    link(address(name, { table: table.table }), name === page, title),
  );
  return [
    heading(data(table.table), [`${table.mode} table`, key]),
    h("nav.tabs", tabs),
    later(TABLE_PAGES.get(page).show(visit, table)),
  ];
}

function show() {
  if (!catalog) return;
  leaving.abort();
  leaving = new AbortController();
  const [, page = "", query] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  const visit = new Visit(catalog, new URLSearchParams(query), leaving.signal);
  const { title, show: showPage } = TABLE_PAGES.get(page) ?? PAGES.get(page) ?? PAGES.get("");
  document.title = `${title} · Varve`;
  const content = TABLE_PAGES.has(page) ? tablePage(page, visit) : later(showPage(visit));
  fill(document.body, menu(page, visit), h("main", content));
}

function showLogIn(error) {
  const refusal = h("div", error.code !== "login-required" && problem(error));
  const submit = ({ user, password }) =>
    logIn(user, password).then(start, (why) => fill(refusal, problem(why)));
  const user = h("input", { name: "user", autocomplete: "username", required: true });
  document.title = "Varve";
  fill(
    document.body,
    form(
      "form.card.log-in",
      submit,
      brand(),
      field("User", user),
      field(
        "Password",
        h("input", { name: "password", type: "password", autocomplete: "current-password" }),
      ),
      h("button.primary", "Log in"),
      refusal,
    ),
  );
  user.focus();
}

async function start() {
  catalog = null;
  leaving.abort();
  try {
    catalog = await readCatalog();
  } catch (error) {
    return showLogIn(error);
  }
  show();
}

addEventListener("hashchange", show);
addEventListener("logged-out", start);
start();
