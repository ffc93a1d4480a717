// The frame, and the view that the state asks for. A view is a node, and may have a title and an update function.

function summaryView() {
  return { node: [el("div", { class: "charts" }, page.charts?.map(chartCard)), el("div", { class: "summary" }, cards(page.summary))] };
}

const views = { findings: findingsView, table: tableView, summary: summaryView, treemap: treemapView, kernel: kernelView };
// lastHashes lets a tab return to its search and order.
const lastHashes = {};
let mounted = {};

function drawFrame() {
  fill(document.getElementById("top"),
    el("h1", {}, el("b", {}, "warpvet"), ` ${page.command} `, el("span", { class: "name" }, page.subject)),
    el("nav", { id: "tabs", "aria-label": "Views" }),
    el("div", { class: "buttons" }, el("button", { popovertarget: "keys" }, "Keys"), themeButton()),
    el("div", { id: "keys", popover: "" }, el("table", {}, keyHelp.map(([keys, action]) => el("tr", {}, el("th", {}, el("kbd", {}, keys)), el("td", {}, action))))));
  const entries = page.entries.row.length;
  fill(document.getElementById("bottom"), `Made by warpvet ${page.version}.`,
    page.detailed.size < entries && ` Details are embedded for the ${formatCount(page.detailed.size)} that matter most of the ${formatCount(entries)} in the table's cells; each of the others says how to get its own.`);
}

function drawTabs(name) {
  lastHashes[name] = hashWith({ view: name });
  fill(document.getElementById("tabs"), page.tabs.map(({ view, label }) =>
    el("a", { href: lastHashes[view] ?? hashOf({ view }), "aria-current": view === name && "page", "data-focus": `tab ${view}` }, label)));
}

function opening() {
  const mostProblems = 20;
  const problems = page.problems ?? [];
  return [
    problems.slice(0, mostProblems).map((problem) => el("p", { class: "notice bad" }, problem)),
    problems.length > mostProblems && el("p", { class: "notice bad" }, `And ${countOf(problems.length - mostProblems, "more problem")}.`),
    el("div", { class: "lead" }, blocks(page.lead)),
  ];
}

async function show(change) {
  const main = document.getElementById("view");
  const name = state.view === "kernel" || page.tabs.some(({ view }) => view === state.view) ? state.view : page.tabs[0].view;
  const identity = name === "kernel" ? [state.k, state.arch, state.copy, state.code].join() : name;
  const focus = document.activeElement.dataset.focus;
  main.setAttribute("aria-busy", "true");
  if (identity !== mounted.identity) {
    const isSameKernel = name === "kernel" && state.k === mounted.k;
    const view = await views[name]();
    mounted = { identity, view, k: state.k };
    fill(main, name === page.tabs[0].view && opening(), view.node);
    document.title = inert([view.title, `warpvet ${page.command} ${page.subject}`].filter(Boolean).join(" · "));
    if (!isSameKernel) scrollTo(0, 0);
  } else if (change.arrived && state.page !== mounted.page) {
    scrollTo(0, 0);
  }
  mounted.page = state.page;
  drawTabs(name);
  await mounted.view.update?.(change);
  if (change.scroll !== undefined) scrollTo(0, change.scroll);
  // Redrawing drops the focused element, so its successor takes over.
  if (document.activeElement === document.body) {
    ([...document.querySelectorAll("[data-focus]")].find((element) => element.dataset.focus === focus) ?? main).focus({ preventScroll: true });
  }
  main.setAttribute("aria-busy", "false");
}

function showFailure(error) {
  fill(document.getElementById("view"), el("p", { class: "notice bad" }, `This page could not be drawn: ${error}. It needs a browser of 2024 or later, and the whole file.`));
  mounted = {};
  console.error(error);
}

addEventListener("DOMContentLoaded", () => loadIndex().then(() => {
  let showing = Promise.resolve();
  drawFrame();
  addEventListener("keydown", pressAnywhere);
  watchPlace((change) => (showing = showing.then(() => show(change)).catch(showFailure)));
}).catch(showFailure));
