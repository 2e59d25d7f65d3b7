// opened returns the episodes that the address names.
function opened() {
  const { task, a, b } = place();
  return present([a, b].map((key) => (shown.byTask.get(task) || []).find((e) => episodeKey(e) === key)));
}

let drawings = 0;
let overviewScroll = 0;

async function draw() {
  if (!shown.overview) return;
  const drawing = ++drawings;
  const episodes = await Promise.all(opened().map(load));
  if (drawing !== drawings) return; // the address has changed meanwhile
  const [wasViewing, viewing] = [!$("viewer").hidden, episodes.length > 0];
  if (viewing && !wasViewing) overviewScroll = scrollY;
  $("overview").hidden = viewing;
  $("viewer").hidden = !viewing;
  shortcuts = {};
  if (viewing) drawViewer(episodes);
  else drawOverview();
  if (viewing !== wasViewing) scrollTo(0, viewing ? 0 : overviewScroll);
}

function go(address) {
  history.replaceState(null, "", address);
  draw();
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches?.("input[type=search], select")) return;
  const zoomed = document.querySelector(".zoomed");
  if (event.key === "Escape" && zoomed) zoomed.classList.remove("zoomed");
  else if (event.key === "/" && $("viewer").hidden) $("search").focus();
  else if (event.key === "n") toggleNumbers();
  else if (shortcuts[event.key]) go(shortcuts[event.key]);
  else return;
  event.preventDefault();
}

let comparing = Promise.resolve();

// poll asks what has changed, and draws only that, so that it does not disturb the reader.
async function poll() {
  const live = await ask("live");
  const changed = live.version !== shown.live.version;
  const folderNames = (state) => (state.machines || []).map((e) => e.run + e.dir).join();
  const [before, sameMachines] = [opened().map(stamp).join(), folderNames(live) === folderNames(shown.live)];
  if (changed) shown.overview = await ask("overview");
  shown.live = live;
  indexEpisodes();
  drawHeader();
  if (changed) comparing = comparing.then(() => live.version === shown.live.version && compare()).catch(() => {});
  if (opened().map(stamp).join() !== before || ($("viewer").hidden && (changed || !sameMachines))) await draw();
  else if ($("viewer").hidden) drawMachines();
}

async function compare() {
  shown.comparisons = await ask("comparisons") || [];
  drawComparisons();
}

async function follow() {
  for (;;) {
    await poll().catch(() => drawHeader(true));
    await new Promise((resolve) => setTimeout(resolve, shown.live.runs?.length ? 500 : 1500));
  }
}

addEventListener("hashchange", draw);
addEventListener("keydown", onKey);
$("search").oninput = () => go(link({ q: $("search").value }));
for (const key of ["run", "warning"]) $(key).onchange = () => go(link({ [key]: $(key).value }));
$("clear").onclick = (event) => {
  event.preventDefault();
  go(linkToFilter({}));
};
if (embedded) {
  Object.assign(shown, { overview: embedded.overview, comparisons: embedded.comparisons || [] });
  indexEpisodes();
  draw();
} else {
  follow();
}
