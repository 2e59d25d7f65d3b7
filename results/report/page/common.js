"use strict";
const $ = (id) => document.getElementById(id);
const present = (parts) => parts.flat(Infinity).filter(Boolean);

// el builds an element. Strings become text nodes, so nothing from a run is ever markup.
function el(tag, properties, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  for (const [name, value] of Object.entries(style || {})) node.style.setProperty(name, value);
  node.append(...present(children));
  return node;
}

const fill = (node, ...children) => node.replaceChildren(...present(children));
const classes = (...names) => names.filter(Boolean).join(" ");
const percent = (share) => `${100 * share}%`;
const plural = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const small = (...text) => el("small", {}, text);
const paragraph = (text, className = "") => text && el("p", { className }, text);
const warnings = (texts) => (texts || []).map((text) => paragraph(text, "warning"));

// The address holds all that is shown, as in #status=fail&task=web/a&a=main:1&b=new:2&step=3.
const filterKeys = ["q", "run", "status", "outcome", "warning"];
const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// link is the present address with some of its keys changed.
function link(changes) {
  const entries = Object.entries({ ...place(), ...changes }).filter(([, value]) => value);
  return "#" + new URLSearchParams(entries).toString().replace(/%2F/g, "/").replace(/%3A/g, ":");
}

const episodeKey = (e) => e && `${e.run}:${e.attempt}`;
const linkTo = ([a, b], step) => link({ task: a?.task, a: episodeKey(a), b: episodeKey(b), step });
const linkToFilter = (filter) => link({ ...Object.fromEntries(filterKeys.map((key) => [key, ""])), ...filter });

const signs = { pass: "✓", partial: "½", fail: "✕", gap: "g", error: "!", skip: "–", running: "▸", interrupted: "?" };

function mark(e, href, state) {
  const title = `${e.run}, attempt ${e.attempt}: ${e.status}`;
  return el("a", { className: classes("mark", e.status, state), href, title, ariaLabel: title }, signs[e.status]);
}

// A fold remembers by its key whether it is open, and builds its content only then.
const openFolds = new Map();
function fold(key, summary, content, openAtFirst = false) {
  const body = el("div", {});
  const details = el("details", { open: openFolds.get(key) ?? openAtFirst }, el("summary", {}, summary), body);
  const build = () => details.open && !body.firstChild && fill(body, content());
  details.ontoggle = () => {
    openFolds.set(key, details.open);
    build();
  };
  build();
  return details;
}

function table({ header, rows, figures }) {
  const line = (tag, cells) => el("tr", {}, cells.map((cell, i) => el(tag, { className: figures[i] ? "n" : "" }, cell)));
  return el("div", { className: "scroll" }, el("table", {}, el("thead", {}, line("th", header)), el("tbody", {}, rows.map((row) => line("td", row)))));
}

// tally counts the keys of the items, the commonest first.
function tally(items, keysOf) {
  const counts = new Map();
  for (const item of items) for (const key of present([keysOf(item)])) counts.set(key, (counts.get(key) || 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

