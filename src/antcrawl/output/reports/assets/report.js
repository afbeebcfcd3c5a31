// Lists the findings of an HTML report. Crawled text enters the page only as text nodes.
"use strict";

const CARDS_AT_ONCE = 100;
const ROWS_AT_FIRST = 5;
const MENTIONS_AT_FIRST = 2;
const ROWS_AT_ONCE = 500;
const FILTERS = ["broken", "unverified", "warning", "ok", "skipped", "new", "known", "fixed"];

const byId = (id) => document.getElementById(id);
const { links, pages, noun } = JSON.parse(byId("data").textContent);
const foldedPages = pages.map((page) => searchable(page));
const view = { words: [], reason: "", filters: new Set(), grouping: "link" };

for (const link of links) {
  link.sources = link.sources.map(([page, line, column, tag, raw, text, part, fixLabel, fix, why]) => {
    return { page, line, column, tag, raw, text, part, fixLabel, fix, why };
  });
}

// Letter case and escapes are ignored, in any script. Going by way of capitals makes "ß" match "SS".
function searchable(text) {
  const decoded = text.replace(/(%[0-9a-f]{2})+/gi, (escaped) => {
    try {
      return decodeURIComponent(escaped);
    } catch {
      return escaped;
    }
  });
  return decoded.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ").replaceAll("i\u0307", "i");
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function address(url, name = url) {
  if (!/^https?:\/\//.test(url)) return make("span", "url", name);
  return Object.assign(make("a", "url", name), { href: url, rel: "noreferrer", target: "_blank" });
}

function badges(link) {
  return [link.kind, link.baseline].filter(Boolean).map((name) => make("span", `badge ${name}`, name));
}

function reach(link) {
  link.pages ??= new Set(link.sources.map((source) => source.page)).size;
  return link.pages > 1 && make("small", "", `on ${plural(link.pages, "page")}`);
}

function explanation(link) {
  return link.said.map((line) => make("p", "said", link.kind === "fixed" ? `was: ${line}` : line));
}

function mention(source) {
  return make(
    "span",
    "mention",
    source.part && make("span", "", source.part),
    source.line && make("span", "", `line ${source.line}`),
    source.text ? make("q", "", source.text) : source.tag && make("code", "", `<${source.tag}>`),
    source.raw && make("code", "", source.raw),
    source.fix && make("span", "", `${source.fixLabel}:`),
    source.fix && make("code", "", source.fix),
    source.why && make("span", "", source.why),
  );
}

// Shows the first items, and a button for the next ones.
function appendInSteps(parent, items, draw, first, step) {
  const more = make("button", "more");
  let shown = 0;
  const show = (count) => {
    const drawn = items.slice(shown, shown + count).map(draw);
    more.before(...drawn);
    shown += drawn.length;
    const left = items.length - shown;
    more.textContent = left > step ? `Show ${step} more of ${left.toLocaleString("en")}` : `Show ${left} more`;
    if (!left) more.remove();
  };
  more.addEventListener("click", () => show(step));
  parent.append(more);
  show(items.length === first + 1 ? first + 1 : first);
  return parent;
}

function linkCard({ link, sources }) {
  const row = (source) => make("div", "row", address(pages[source.page]), mention(source));
  return make(
    "article",
    link.kind,
    make("h2", "", ...badges(link), address(link.url, link.name), reach(link)),
    ...explanation(link),
    sources.length && appendInSteps(make("div", "rows"), sources, row, ROWS_AT_FIRST, ROWS_AT_ONCE),
  );
}

function pageCard([page, sourcesByLink]) {
  const row = ([link, sources]) =>
    make(
      "div",
      "row",
      make("p", "", ...badges(link), address(link.url, link.name), reach(link)),
      ...explanation(link),
      appendInSteps(make("div", "mentions"), sources, mention, MENTIONS_AT_FIRST, ROWS_AT_ONCE),
    );
  const rows = [...sourcesByLink];
  return make(
    "article",
    "",
    make("h2", "", page < 0 ? "Start URLs" : address(pages[page]), make("small", "", plural(rows.length, noun))),
    appendInSteps(make("div", "rows"), rows, row, ROWS_AT_FIRST, ROWS_AT_ONCE),
  );
}

function has(link, filter) {
  return link.kind === filter || link.baseline === filter;
}

// Chosen verdicts are alternatives, and so are the baseline's states; a link must meet both groups.
function passesFilters(link) {
  return [FILTERS.slice(0, 5), FILTERS.slice(5)].every((group) => {
    const chosen = group.filter((filter) => view.filters.has(filter));
    return !chosen.length || chosen.some((filter) => has(link, filter));
  });
}

// A word that the link itself lacks must be at one of its places, and only such places are shown.
function matches() {
  const found = [];
  for (const link of links) {
    if ((view.filters.size && !passesFilters(link)) || (view.reason && !link.reasons.includes(view.reason))) continue;
    link.folded ??= searchable([link.url, link.name, ...link.said, ...link.reasons].join(" "));
    const words = view.words.filter((word) => !link.folded.includes(word));
    const holdsWords = (source) => {
      source.folded ??= searchable(`${source.text} ${source.raw}`);
      return words.every((word) => foldedPages[source.page].includes(word) || source.folded.includes(word));
    };
    const sources = words.length ? link.sources.filter(holdsWords) : link.sources;
    if (sources.length || !words.length) found.push({ link, sources });
  }
  return found;
}

function groupByPage(found) {
  const groups = new Map();
  for (const { link, sources } of found) {
    for (const source of sources.length ? sources : [null]) {
      const page = source ? source.page : -1;
      if (!groups.has(page)) groups.set(page, new Map());
      if (!groups.get(page).has(link)) groups.get(page).set(link, []);
      if (source) groups.get(page).get(link).push(source);
    }
  }
  const broken = new Map([...groups].map(([page, held]) => [page, [...held.keys()].filter((link) => link.kind === "broken").length]));
  return [...groups].sort(([a, inA], [b, inB]) => broken.get(b) - broken.get(a) || inB.size - inA.size || (pages[a] < pages[b] ? -1 : 1));
}

function draw() {
  const found = matches();
  const [items, card] = view.grouping === "page" ? [groupByPage(found), pageCard] : [found, linkCard];
  const where = view.grouping === "page" ? ` on ${plural(items.length, "page")}` : "";
  const part = found.length < links.length ? `${found.length.toLocaleString("en")} of ` : "";
  byId("count").textContent = found.length ? `${part}${plural(links.length, noun)}${where}` : "Nothing matches.";
  byId("findings").replaceChildren();
  appendInSteps(byId("findings"), items, card, CARDS_AT_ONCE, CARDS_AT_ONCE);
}

// Another list is read from its start, so the window goes back there if it has passed it.
function redraw() {
  draw();
  const start = document.querySelector("main").offsetTop;
  if (scrollY > start) scrollTo(0, start);
}

function readFields() {
  const before = JSON.stringify([view.words, view.reason]);
  view.words = searchable(byId("search").value).split(/\s+/).filter(Boolean);
  view.reason = byId("reason").value;
  if (JSON.stringify([view.words, view.reason]) !== before) redraw();
}

function setUp() {
  for (const filter of FILTERS) {
    const count = links.reduce((sum, link) => sum + has(link, filter) * link.count, 0);
    if (!count) continue;
    const button = make("button", filter, filter, " ", make("small", "", count.toLocaleString("en")));
    button.setAttribute("aria-pressed", false);
    button.addEventListener("click", () => {
      if (!view.filters.delete(filter)) view.filters.add(filter);
      button.setAttribute("aria-pressed", view.filters.has(filter));
      redraw();
    });
    byId("filters").append(button);
  }
  for (const reason of [...new Set(links.flatMap((link) => link.reasons))].sort()) {
    byId("reason").append(new Option(reason, reason));
  }
  byId("reason").addEventListener("change", readFields);
  byId("search").addEventListener("input", readFields);
  // After Back, the browser fills the fields in again, and sends no event for that.
  addEventListener("pageshow", () => setTimeout(readFields));
  for (const button of byId("grouping").children) {
    button.addEventListener("click", () => {
      view.grouping = button.value;
      for (const other of byId("grouping").children) other.setAttribute("aria-pressed", other === button);
      redraw();
    });
  }
  byId("controls").hidden = false;
  draw();
}

if (links.length) setUp();
