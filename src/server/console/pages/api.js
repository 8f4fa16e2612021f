// The server's routes, and names for SQL. Values always travel as parameters.

export class Refusal extends Error {
  constructor({ code, message, hint }) {
    super(message);
    Object.assign(this, { code, hint });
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

// `question` has sql, and may have parameters, valid_time, system_time and limit.
export const ask = async (question, signal) => (await call("query", question, signal)).json();

export async function downloadCsv(question, signal) {
  const file = await (await call("csv", question, signal)).blob().catch(() => {
    throw new Refusal({
      message: "the download broke off",
      hint: "the query failed, or ran out of time",
    });
  });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: "varve.csv",
  });
  link.click();
  URL.revokeObjectURL(link.href);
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
    this.tables = catalog.relations.filter((relation) => relation.table);
  }

  has(schema, name) {
    return this.relations.some((relation) => relation.schema === schema && relation.name === name);
  }

  ask(question) {
    return ask(question, this.signal);
  }

  // For results that the page needs whole.
  async select(sql, ...parameters) {
    return records(await this.ask({ sql, parameters, limit: Number.MAX_SAFE_INTEGER }));
  }
}
