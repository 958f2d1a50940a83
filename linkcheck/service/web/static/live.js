// Keeps the elements with data-live up to date, says when the service is down, and shows times in the reader's zone.

const HEALTH_SECONDS = 5;
const PATIENCE_SECONDS = 30;
const localTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

function localise(root) {
  for (const time of root.querySelectorAll("time[data-local]")) {
    time.title = time.textContent;
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}

// Changes only what differs, so that the focus, ticks and selected text stay where they are.
function update(old, newer) {
  if (old.isEqualNode(newer)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = newer.data);
  for (const { name } of [...old.attributes]) if (!newer.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of newer.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const spare = new Set(old.childNodes);
  const pairs = [...newer.childNodes].map((child) => {
    for (const each of spare) {
      if (each.nodeName === child.nodeName && each.id === child.id && spare.delete(each)) return [each, child];
    }
    return [child, child];
  });
  spare.forEach((each) => each.remove());
  pairs.forEach(([kept, child], place) => {
    if (old.childNodes[place] !== kept) old.insertBefore(kept, old.childNodes[place] ?? null);
    update(kept, child);
  });
}

function showHealth(answers, isChecking) {
  document.getElementById("unanswered").hidden = answers;
  document.getElementById("not-checking").hidden = !answers || isChecking;
}

function show(page, live) {
  localise(page);
  const focused = document.activeElement;
  const isSamePage = live.every((element) => page.getElementById(element.id)?.hasAttribute("data-live"));
  const isTyping = [...document.querySelectorAll("textarea, [type=file]")].some((field) => field.value !== (field.defaultValue ?? ""));
  if (!isSamePage) return isTyping || location.reload();
  // While rows are ticked they hold still, so that what is acted on is what was seen.
  for (const element of live) if (!element.querySelector(":checked")) update(element, page.getElementById(element.id));
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  document.title = page.title;
  document.body.dataset.refresh = page.body.dataset.refresh;
}

async function refresh() {
  const live = document.body.dataset.refresh ? [...document.querySelectorAll("[data-live]")] : [];
  const options = { headers: { "X-Linkcheck-Refresh": "1" }, signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) };
  try {
    const reply = await fetch(live.length ? location.href : "/healthz", options);
    if (!live.length) return showHealth(reply.headers.get("Content-Type") === "application/json", reply.ok);
    if (reply.status >= 500) return showHealth(false);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    showHealth(true, page.getElementById("not-checking").hidden);
    document.getElementById("offline").hidden = page.getElementById("offline").hidden;
    show(page, live);
  } catch {
    showHealth(false);
  }
}

async function keepRefreshing() {
  let took = 0;
  for (;;) {
    // A page that is slow to make, as a search in a million rows is, is asked for less often.
    const pause = Math.max(1000 * (document.body.dataset.refresh || HEALTH_SECONDS), Math.min(3 * took, 15_000));
    await new Promise((wake) => setTimeout(wake, document.hidden ? 30_000 : pause));
    const began = performance.now();
    await refresh();
    took = performance.now() - began;
  }
}

localise(document);
keepRefreshing();
document.addEventListener("visibilitychange", () => document.hidden || refresh());
