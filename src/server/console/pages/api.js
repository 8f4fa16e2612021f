// The server's routes, and names for SQL. Values always travel as parameters.

export class Refusal extends Error {
  constructor({ code, message, hint, line, column }) {
    super(message);
    Object.assign(this, { code, hint, line, column });
  }
}

async function call(route, body, signal) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${route}`, { ...(body && post), signal }).catch((error) => {
    if (signal?.aborted) throw error;
    throw new Refusal({
      message: "the server does not answer",
      hint: "check that varve serve is running",
    });
  });
  if (response.ok) return response;
  const bare = { message: `the server answered ${response.status} ${response.statusText}` };
  throw new Refusal(await response.json().catch(() => bare));
}

export const logIn = (user, password) => call("login", { user, password });
export const logOut = () => call("logout", {});
export const readCatalog = async () => (await call("catalog")).json();
export const readVisit = async (signal) => (await call("visit", null, signal)).json();
export const compare = async (sides, signal) => (await call("diff", sides, signal)).json();

// `question` has sql, and may have parameters, valid_time, system_time, mark and limit.
export const ask = async (question, signal) => (await call("query", question, signal)).json();

// A failure after the first rows comes at the file's end, behind a mark that no cell will have.
export async function fetchCsv(question, signal) {
  const mark = `\n${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  const response = await call("csv", { ...question, failure_mark: mark }, signal);
  const file = await response.blob().catch(() => {
    signal.throwIfAborted();
    throw new Refusal({ message: "the download broke off", hint: "check that the server runs" });
  });
  const [, failure] = (await file.slice(-65536).text()).split(mark);
  if (failure) throw new Refusal(JSON.parse(failure));
  return file;
}

// A result's rows, as objects by column name.
export const records = ({ columns, rows }) =>
  rows.map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])));

export const identifier = (name) => `"${name.replaceAll('"', '""')}"`;

export const sqlName = (relation, suffix = "") =>
  `${identifier(relation.schema)}.${identifier(relation.name + suffix)}`;

// What a page is given: the user's catalogue, the address's parameters, and queries that end when
// the page is left.
export class Visit {
  constructor(catalog, parameters, signal) {
    Object.assign(this, { relations: catalog.relations, parameters, signal });
    this.keywords = new Set(catalog.keywords);
    this.tables = catalog.relations.filter((relation) => relation.table);
  }

  find(schema, name) {
    return this.relations.find((relation) => relation.schema === schema && relation.name === name);
  }

  has(schema, name) {
    return this.find(schema, name) !== undefined;
  }

  // The rows of varve.NAME that a page can do without: none, if the user has no grant on it.
  async optional(name, rest = "", ...parameters) {
    return this.has("varve", name) ? this.select(`FROM varve.${name} ${rest}`, ...parameters) : [];
  }

  ask(question) {
    return ask(question, this.signal);
  }

  // For results that the page needs whole.
  async select(sql, ...parameters) {
    return records(await this.ask({ sql, parameters, limit: Number.MAX_SAFE_INTEGER }));
  }
}
