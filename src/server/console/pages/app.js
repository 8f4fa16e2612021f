// The frame: logging in, the menu, and which page an address shows.
import { Visit, logIn, logOut, readCatalog, readVisit } from "./api.js";
import { deliveriesPage } from "./deliveries.js";
import { diffPage } from "./diff.js";
import { data, fill, h } from "./dom.js";
import { endDownloads, tray } from "./downloads.js";
import { entityPage } from "./entity.js";
import { lineagePage } from "./lineage.js";
import { overviewPage } from "./overview.js";
import { address, empty, field, form, heading, later, problem } from "./parts.js";
import { queryPage } from "./query.js";
import { endSitting, guardAddress, sitDown } from "./sitting.js";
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

let known = null; // The catalogue, with the user and the count of reloads that it was read for.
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
  const toggle = ({ target }) => (target.ariaExpanded = target.ariaExpanded !== "true");
  const leave = () => {
    endSitting();
    endDownloads();
    guardAddress();
    fill(document.body, h("div", { "aria-busy": "true" }));
    logOut().finally(show);
  };
  return h(
    "nav.menu",
    h("button.skip", { onclick: () => document.querySelector("main").focus() }, "Skip the menu"),
    brand(),
    h("button.toggle", { "aria-expanded": "false", onclick: toggle }, "Menu"),
    [...PAGES].map(([name, { title }]) => link(address(name), name === page, title)),
    h("h2", "Tables"),
    h("div.tables", visit.tables.map(tableLink)),
    h("footer", data(known.user), h("button", { id: "log-out", onclick: leave }, "Log out")),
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

function whereWeAre() {
  const [, page = "", query] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return [page, new URLSearchParams(query)];
}

// `varve console` prints an address that logs in. It must not stay in sight.
async function logInByAddress() {
  const [page, parameters] = whereWeAre();
  if (page !== "log-in") return;
  history.replaceState(null, "", "#/");
  await logIn(parameters.get("user"), parameters.get("password"));
}

// The grants can have changed only with a reload of the settings.
async function catchUp(signal) {
  const { user, reloads } = await readVisit(signal);
  if (known?.user !== user || known.reloads !== reloads)
    known = { user, reloads, catalog: await readCatalog() };
  if (sitDown(user)) endDownloads();
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  document.body.firstElementChild.ariaBusy = true;
  const failure = await logInByAddress()
    .then(() => catchUp(signal))
    .catch((error) => error);
  if (signal.aborted) return;
  guardAddress();
  if (failure) return showLogIn(failure);
  const [page, parameters] = whereWeAre();
  const visit = new Visit(known.catalog, parameters, signal);
  const { title, show: showPage } = TABLE_PAGES.get(page) ?? PAGES.get(page) ?? PAGES.get("");
  document.title = `${title} · Varve`;
  const content = TABLE_PAGES.has(page) ? tablePage(page, visit) : later(showPage(visit));
  const main = h("main", { tabindex: -1 }, content);
  fill(document.body, menu(page, visit), main, tray);
  main.focus();
}

function showLogIn(error) {
  known = null;
  const refusal = h("div", error.code !== "login-required" && problem(error));
  const submit = ({ user, password }) =>
    logIn(user, password).then(show, (why) => fill(refusal, problem(why)));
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
      h("p.note", "With no user of your own yet, start this with ", h("code", "varve console"), "."),
    ),
  );
  user.focus();
}

addEventListener("hashchange", show);
addEventListener("logged-out", show);
show();
