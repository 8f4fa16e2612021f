// What this tab keeps for the user who sits at it: SQL that has not been run, and the addresses in
// its history. They outlast a reload and the end of a visit, but pass to no other user.

const MOST_DRAFTS = 20;

const read = () => JSON.parse(sessionStorage.getItem("sitting")) ?? {};
const write = (sitting) => sessionStorage.setItem("sitting", JSON.stringify(sitting));

export const endSitting = () => write({});

// Tells whether this starts a new sitting.
export function sitDown(user) {
  const isNew = read().user !== user;
  if (isNew) write({ user, id: Math.random() });
  return isNew;
}

// Claims the current address, or leaves it for the first page if an earlier sitting has.
export function guardAddress() {
  const { id } = read();
  const isAnothers = history.state?.id !== undefined && history.state.id !== id;
  history.replaceState({ id }, "", isAnothers ? "#/" : undefined);
}

// A draft goes by the query that was last run before it. Without one, this gives the latest.
export const readDraft = (ran) => read().drafts?.findLast((one) => !ran || one.ran === ran)?.sql;

export function keepDraft(ran, sql) {
  const others = read().drafts?.filter((one) => one.ran !== ran) ?? [];
  write({ ...read(), drafts: [...others, { ran, sql }].slice(-MOST_DRAFTS) });
}
