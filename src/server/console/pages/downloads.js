// Downloads, which go on whatever page is shown.
import { fetchCsv } from "./api.js";
import { clipped, fill, h } from "./dom.js";
import { problem } from "./parts.js";

export const tray = h("div.tray", { "aria-live": "polite" });
const running = new Set();

function save(file) {
  const link = h("a", { href: URL.createObjectURL(file), download: "varve.csv" });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function download(question) {
  const stop = new AbortController();
  const entry = h("div.card");
  const show = (state, detail, button, onclick) =>
    fill(
      entry,
      h("div.bar", h("b", state), h("button", { onclick }, button)),
      h("p.files", clipped(question.sql.replace(/\s+/g, " "), 80)),
      detail,
    );
  show("Downloading…", null, "Cancel", () => stop.abort());
  tray.append(entry);
  running.add(stop);
  try {
    save(await fetchCsv(question, stop.signal));
    entry.remove();
  } catch (error) {
    const isCancelled = stop.signal.aborted;
    const state = `The download ${isCancelled ? "was cancelled" : "failed"}. Nothing was saved.`;
    show(state, !isCancelled && problem(error), "Close", () => entry.remove());
  }
  running.delete(stop);
}

export function endDownloads() {
  for (const stop of running) stop.abort();
  fill(tray);
}

addEventListener("beforeunload", (event) => running.size > 0 && event.preventDefault());
