// failed is for an episode that was scored and did not pass.
const failed = (e) => ["partial", "fail", "gap"].includes(e.status);
const anyWarning = "any";

const filters = {
  q: (e, words) => {
    const text = present([e.task, e.status, e.outcome, e.account, e.reason, e.warnings]).join(" ").toLowerCase();
    return words.toLowerCase().split(/\s+/).every((word) => text.includes(word));
  },
  run: (e, run) => e.run === run,
  status: (e, status) => (status === "failed" ? failed(e) : e.status === status),
  outcome: (e, outcome) => e.outcome === outcome,
  warning: (e, warning) => (e.warnings || []).some((text) => warning === anyWarning || text === warning),
};

// matching returns the episodes that pass the address's filter, but for one of its keys.
function matching(except) {
  const wanted = Object.entries(place()).filter(([key, value]) => filterKeys.includes(key) && key !== except && value);
  return shown.episodes.filter((e) => wanted.every(([key, value]) => filters[key](e, value)));
}

// contrast picks the episode that is most worth setting beside e, and returns the two in order.
function contrast(e) {
  const all = shown.byTask.get(e.task);
  const worth = (other) => 2 * (other.status !== e.status) + (other.run !== e.run);
  const others = all.filter((other) => other.dir && episodeKey(other) !== episodeKey(e));
  const best = others.toSorted((a, b) => worth(b) - worth(a))[0];
  return e.dir && best && all.filter((each) => each === best || episodeKey(each) === episodeKey(e));
}

// telling picks the one of a task's episodes that a reader would open first.
const telling = (episodes) => episodes.findLast(failed) || episodes.findLast((e) => e.status === "error") || episodes.at(-1);

function facet(key, counts) {
  const chosen = place()[key];
  if (chosen && !counts.some(([value]) => value === chosen)) counts.push([chosen, matching().length]);
  return counts.length > 0 && el("div", { className: "chips" }, small(key), counts.map(([value, n]) =>
    el("a", { className: classes("chip", value === chosen && "current"), href: link({ [key]: value === chosen ? "" : value }) },
      key === "status" && el("i", { className: value === "failed" ? "fail" : value }), value, el("b", {}, `${n}`))));
}

function drawSelect(key, options) {
  const chosen = place()[key] || "";
  if (!options.some(([value]) => value === chosen)) options.push([chosen, chosen]);
  $(key).hidden = options.length < 3 && !chosen;
  const signature = JSON.stringify(options);
  // Options that are replaced would close a list that the reader has open.
  if ($(key).dataset.options !== signature) fill($(key), options.map(([value, text]) => el("option", { value }, text)));
  $(key).dataset.options = signature;
  $(key).value = chosen;
}

function drawFilter() {
  const warned = tally(shown.episodes, (e) => e.warnings);
  if (document.activeElement !== $("search")) $("search").value = place().q || "";
  drawSelect("run", [["", "Every run"], ...(shown.overview.runs || []).map((run) => [run.name, run.name])]);
  drawSelect("warning", [["", "With or without warnings"], [anyWarning, "With any warning"], ...warned.map(([text, n]) => [text, `${text.slice(0, 90)} (${n})`])]);
  $("clear").hidden = !filterKeys.some((key) => place()[key]);
  fill($("facets"), facet("status", tally(matching("status"), (e) => e.status)), facet("outcome", tally(matching("outcome"), (e) => e.outcome)));
}

function drawEpisodes() {
  const runs = (shown.overview.runs || []).map((run) => run.name);
  const matches = new Set(matching());
  const tasks = Map.groupBy(matches, (e) => e.task);
  drawFilter();
  $("count").textContent = `${matches.size} of ${shown.episodes.length}, in ${plural(tasks.size, "task")}`;
  const rows = [...tasks].map(([task, episodes]) => {
    const e = telling(episodes);
    const pair = contrast(e);
    return el("tr", {},
      el("td", { className: "task" }, el("a", { href: linkTo([e]) }, task)),
      runs.map((run) => el("td", { className: "marks" }, shown.byTask.get(task).filter((each) => each.run === run).map((each) => mark(each, linkTo([each]), !matches.has(each) && "dim")))),
      el("td", { className: "why" }, el("div", { title: e.reason || "" },
        e.warnings && el("span", { className: "tag warned", title: e.warnings.join("\n") }, "warning"),
        e.status !== "pass" && [e.outcome && el("span", { className: "tag" }, e.outcome), e.reason])),
      el("td", { className: "n" }, pair && el("a", { href: linkTo(pair) }, "side by side")));
  });
  fill($("grid"),
    el("thead", {}, el("tr", {}, el("th", {}, "task"), runs.map((run) => el("th", {}, run)), el("th", { className: "why" }, "why it did not pass"), el("th", {}))),
    el("tbody", {}, rows));
}

