"use strict";
// Text from lists and sites reaches the page only as text nodes, and as the address of an http, https or ftp link.
const ROWS_PER_PAGE = 50;
const ROWS_PER_GROUP = 5;
const CELL_CHARACTERS = 240;
const NUMBERS = ["line", "status", "response_ms"];
const UNSEARCHED = ["line", "size", "response_ms", "checked_at", "last_ok", "broken_since", "failed_checks"];
const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

const byId = (id) => document.getElementById(id);
const { ours, own, verdicts, texts, cells } = JSON.parse(byId("data").textContent);
const names = [...ours, ...own];
const at = Object.fromEntries(ours.map((name, column) => [name, column]));
const everyRow = Array.from({ length: cells.length / names.length }, (_, row) => row);
const textNumber = (row, column) => cells[row * names.length + column];
const cell = (row, column) => texts[textNumber(row, column)];
const words = (code) => code.replaceAll("_", " ");
const number = (count) => count.toLocaleString("en");
const selects = ["verdict", "reason", "link_trend"].map(byId);
const searched = [...names.keys()].filter((column) => column >= ours.length || !UNSEARCHED.includes(names[column]));
const areFound = "place" in at; // The links were found in documents or on a site.
const headings = [
  ["Verdict", at.verdict],
  ["Link", at.input],
  ["What happened", at.message],
  ...own.slice(0, 4).map((name, place) => [name, ours.length + place]),
  ["Status", at.status],
  ...(areFound ? [["Where", at.place]] : [["Time", at.response_ms], ["Line", at.line]]),
];
const kindOf = (column) => ours[column] ?? "own";

const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
const controls = [...selects, byId("search"), byId("arrange")];

// Each entry of `shown` is a list of rows: those of a target or a page if `by` names that column, or else just one.
const state = { sorted: everyRow, sortedBy: null, shown: [], by: "", group: null, page: 0 };
let folded;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function printable(text, limit = Infinity) {
  const cut = text.length > limit ? `${text.slice(0, limit)}…` : text;
  return cut.replace(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function link(label, address, limit) {
  if (!/^(https?|ftp):\/\//i.test(address)) return printable(label, limit);
  const anchor = element("a", "", printable(label, limit));
  return Object.assign(anchor, { href: address, target: "_blank", rel: "noopener noreferrer" });
}

function sortBy(column, direction) {
  const key = NUMBERS.includes(ours[column]) ? Number : (text) => text.toLowerCase();
  state.sortedBy = column;
  const keys = everyRow.map((row) => (column === at.verdict ? verdicts.indexOf(cell(row, column)) : key(cell(row, column))));
  state.sorted = everyRow.toSorted((a, b) => (keys[a] < keys[b] ? -direction : keys[a] > keys[b] ? direction : 0));
  headings.forEach(([, each], place) => {
    const heading = document.querySelectorAll("thead th")[place];
    heading.ariaSort = each === column ? (direction > 0 ? "ascending" : "descending") : null;
  });
  filter();
}

function filter() {
  const wanted = selects.filter((select) => select.value).map((select) => [at[select.id], select.value]);
  if (state.group) wanted.push([names.lastIndexOf(state.group[0]), state.group[1]]);
  const terms = byId("search").value.split(/["“”„]/).map((part) => fold(part).trim()).filter(Boolean);
  let rows = state.sorted.filter((row) => wanted.every(([column, value]) => cell(row, column) === value));
  for (const term of terms) {
    folded ??= texts.map(fold);
    const matches = folded.map((text) => text.includes(term));
    rows = rows.filter((row) => searched.some((column) => matches[textNumber(row, column)]));
  }
  state.by = byId("arrange").value === state.group?.[0] ? "" : byId("arrange").value;
  state.shown = state.by ? gather(rows, at[state.by]) : rows.map((row) => [row]);
  byId("clear").hidden = !wanted.length && !terms.length;
  byId("clear").textContent = state.group ? `Clear “${printable(state.group.join(": "), 40)}”` : "Clear filters";
  showPage(0);
}

function gather(rows, column) {
  const groups = new Map();
  for (const row of rows) {
    // One target may have rows of several reasons, as when only some of its spellings are excluded.
    const key = column === at.target ? `${textNumber(row, column)} ${textNumber(row, at.reason)}` : textNumber(row, column);
    if (groups.has(key)) groups.get(key).push(row);
    else groups.set(key, [row]);
  }
  const entries = [...groups.values()];
  if (state.sortedBy !== at.verdict) return entries;
  const order = [...new Set(entries.map(([first]) => cell(first, at.verdict)))];
  const ranked = entries.map((entry) => {
    const verdict = cell(entry[0], at.verdict);
    return [order.indexOf(verdict), entry.filter((row) => cell(row, at.verdict) === verdict).length, entry];
  });
  return ranked.sort((a, b) => a[0] - b[0] || b[1] - a[1]).map((each) => each[2]);
}

function keepInAddress() {
  const kept = controls.filter((each) => each.value !== (each.options?.[0].value ?? "")).map((each) => [each.id, each.value]);
  if (state.group) kept.push(["group", JSON.stringify(state.group)]);
  history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const each of controls) if (asked.has(each.id)) each.value = asked.get(each.id);
  try {
    const [column, name] = JSON.parse(asked.get("group"));
    if (names.includes(column)) state.group = [column, String(name)];
  } catch {
    // The address names no group.
  }
}

function showPage(page) {
  const start = page * ROWS_PER_PAGE;
  const rows = state.shown.slice(start, start + ROWS_PER_PAGE);
  state.page = page;
  document.querySelector("tbody").replaceChildren(...rows.flatMap(state.by === "source" ? drawPage : drawRow));
  const range = `${number(start + 1)}–${number(start + rows.length)} of ${number(state.shown.length)}`;
  byId("count").textContent = rows.length ? range + ({ target: " targets", source: " pages" }[state.by] ?? "") : "No links match.";
  byId("previous").disabled = !page;
  byId("next").disabled = start + rows.length >= state.shown.length;
}

function drawPage(rows) {
  const source = cell(rows[0], at.source);
  const failing = rows.filter((row) => verdicts.indexOf(cell(row, at.verdict)) < verdicts.indexOf("skipped"));
  const listed = (failing.length ? failing : rows).slice(0, ROWS_PER_GROUP);
  const count = element("small", "", `${number(failing.length)} failing `, ...showAll(rows, listed.length));
  const heading = element("th", "", link(source, source, CELL_CHARACTERS), count);
  Object.assign(heading, { colSpan: headings.length + 1, scope: "rowgroup" });
  return [element("tr", "page", heading), ...listed.map((row) => drawRow([row]))];
}

function showAll(rows, listed) {
  if (rows.length <= listed) return [];
  const button = element("button", "link", `Show all ${number(rows.length)}`);
  const group = JSON.stringify([state.by, cell(rows[0], at[state.by])]);
  button.onclick = () => showOnly({ group });
  return [button];
}

function drawPlaces(rows) {
  const first = rows.slice(0, ROWS_PER_GROUP);
  const places = first.map((row) => element("span", "", link(cell(row, at.place), cell(row, at.source), CELL_CHARACTERS)));
  return [...places, ...showAll(rows, first.length)];
}

function drawRow(rows) {
  const [row] = rows;
  const hops = JSON.parse(cell(row, at.redirects) || "[]");
  const more = element("button", "link", hops.length ? `${hops.length} redirect${hops.length > 1 ? "s" : ""}` : "Details");
  const drawn = headings.map(([, column]) =>
    element("td", kindOf(column), ...(column === at.place ? drawPlaces(rows) : drawCell(row, column))),
  );
  const line = element("tr", "", ...drawn, element("td", "more", more));
  more.ariaExpanded = false;
  more.onclick = () => {
    more.ariaExpanded = more.ariaExpanded !== "true";
    if (more.ariaExpanded === "true") line.after(drawDetails(row, hops));
    else line.nextSibling.remove();
  };
  return line;
}

function drawCell(row, column) {
  const text = cell(row, column);
  if (column === at.verdict) return [element("span", `pill ${text}`, text)];
  if (column === at.input) return [link(state.by === "target" ? cell(row, at.target) : text, cell(row, at.url), CELL_CHARACTERS)];
  if (column === at.response_ms) return [text && `${text} ms`];
  if (column !== at.message) return [printable(text, CELL_CHARACTERS)];
  const [trend, since, suggestion] = [at.link_trend, at.broken_since, at.suggestion].map((each) => cell(row, each));
  const lasting = trend === "still_broken" || trend === "long_broken";
  const past = words(trend) + (lasting ? `: since ${since.slice(0, 10)}, ${cell(row, at.failed_checks)} checks` : "");
  const remarks = [past, ...cell(row, at.warnings).split(" ").map(words)].filter(Boolean).join(" · ");
  const advice = suggestion ? ["Try ", link(suggestion, suggestion, CELL_CHARACTERS)] : [];
  return [printable(text, CELL_CHARACTERS), element("small", "", remarks), element("small", "", ...advice)];
}

function drawDetails(row, hops) {
  const list = element("dl");
  if (hops.length) {
    const steps = hops.map((hop) => [hop.url, `${hop.status} ${words(hop.kind)}`]);
    if (cell(row, at.final_url)) steps.push([cell(row, at.final_url), cell(row, at.status)]);
    const items = steps.map(([url, how]) => element("li", "", link(url, url), element("small", "", how)));
    list.append(element("dt", "", "redirects"), element("dd", "", element("ol", "", ...items)));
  }
  names.forEach((name, column) => {
    const text = cell(row, column);
    if (!text || column === at.redirects) return;
    const label = column < ours.length ? words(name) : printable(name);
    list.append(element("dt", "", label), element("dd", "", link(text, /\s/.test(text) ? "" : text)));
  });
  return element("tr", "details", Object.assign(element("td", "", list), { colSpan: headings.length + 1 }));
}

function showOnly({ column, value, group } = {}) {
  for (const select of selects) select.value = select.id === column ? value : "";
  if (!column && !group) byId("search").value = "";
  state.group = group ? JSON.parse(group) : null;
  filter();
  keepInAddress();
  goToTable();
}

function goToTable() {
  byId("links").focus({ preventScroll: true });
  byId("links").scrollIntoView();
}

for (const [label, column] of headings) {
  const heading = element("th", kindOf(column), element("button", "", printable(label, 200)));
  heading.onclick = () => sortBy(column, heading.ariaSort === "ascending" ? -1 : 1);
  document.querySelector("thead tr").append(heading);
}
document.querySelector("thead tr").append(Object.assign(element("th", "more"), { ariaLabel: "Details" }));
for (const button of document.querySelectorAll("[data-column], [data-group]")) button.onclick = () => showOnly(button.dataset);
for (const control of controls) {
  control.oninput = () => {
    filter();
    keepInAddress();
  };
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).onclick = () => {
    showPage(state.page + step);
    goToTable();
  };
}
byId("clear").onclick = () => showOnly();
byId("group-by")?.addEventListener("input", ({ target }) => {
  document.querySelectorAll("#groups .ranks").forEach((ranks, place) => (ranks.hidden = place !== target.selectedIndex));
});
readAddress();
sortBy(at.verdict, 1);
