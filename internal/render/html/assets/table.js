// The kernel by architecture table. With one architecture, it has a column for each figure instead.

const toneRanks = { plain: 0, good: 1, mild: 2, caution: 3, bad: 4 };
const worstTone = (entries) => entries.map(toneOf).reduce((a, b) => (toneRanks[b] > toneRanks[a] ? b : a), "plain");

function figureText(entry, metric) {
  const unit = page.metrics[metric].unit;
  const [before, now] = [changeOf(entry, metric), figureOf(entry, metric)];
  if (before === undefined) return formatFigure(now, unit);
  return [el("span", { class: "muted" }, `${formatFigure(before, unit)} → `), el("b", {}, formatFigure(now, unit))];
}

// sortValue is the change in a comparison, and otherwise the figure.
function sortValue(entry, metric) {
  const now = figureOf(entry, metric);
  if (!page.entries.before || page.metrics[metric].ofPair || typeof now !== "number") return now;
  const before = figureOf(entry, metric, page.entries.before);
  return before === null ? null : now - before;
}

// cellEntry is the copy with the largest figure.
function cellEntry(row, { column, metric }) {
  const copies = copiesOf(row, column);
  return copies.reduce((best, entry) => (sortValue(entry, metric) > sortValue(best, metric) ? entry : best), copies[0]);
}

function tableColumns() {
  const only = page.columns.length === 1 ? 0 : page.columns.indexOf(state.arch);
  if (only >= 0) return page.metrics.map(({ title }, metric) => ({ title, column: only, metric }));
  const metric = Math.max(0, page.metrics.findIndex(({ title }) => title === state.show));
  return page.columns.map((title, column) => ({ title, column, metric }));
}

// sortRows keeps what is unknown or absent at the end, in either direction.
function sortRows(rows, columns) {
  const by = columns.find(({ title }) => title === state.sort);
  if (!by && state.sort !== "name") return rows;
  const valueOf = (row) => {
    if (!by) return page.rows.name[row].toLowerCase();
    const entry = cellEntry(row, by);
    return entry === undefined ? null : sortValue(entry, by.metric);
  };
  const direction = state.order === "up" ? 1 : -1;
  return rows.map((row) => [row, valueOf(row)])
    .sort(([, a], [, b]) => (a === null) - (b === null) || direction * ((a > b) - (a < b)))
    .map(([row]) => row);
}

// sortHeading cycles through one direction, the other, and the page's own order.
function sortHeading(key, label, isNumeric, note) {
  const [first, second] = isNumeric ? ["down", "up"] : ["up", "down"];
  const order = state.sort === key && (state.order === "up" ? "up" : "down");
  const next = order === second ? { sort: null, order: null } : { sort: key, order: order ? second : first };
  return el("th", { scope: "col", class: isNumeric && "number", "aria-sort": order && (order === "up" ? "ascending" : "descending") },
    el("a", { href: hashWith({ ...next, page: null }), title: note, "data-focus": `sort ${key}` }, label));
}

function tableRow(row, columns, isMatrix) {
  const entries = isMatrix ? page.entriesOfRow[row] : copiesOf(row, columns[0].column);
  const cell = (column) => {
    const [entry, copies] = [cellEntry(row, column), copiesOf(row, column.column)];
    const kind = page.metrics[column.metric].unit !== "words" && "number";
    if (entry === undefined) return el("td", { class: [kind, "muted"] }, "–");
    if (!isMatrix) return el("td", { class: kind }, figureText(entry, column.metric));
    return el("td", { class: kind }, el("a", { href: entryLink(entry), class: ["marked", worstTone(copies)], title: copies.length > 1 && `The largest of ${copies.length}` },
      figureText(entry, column.metric)));
  };
  const name = el("a", { href: entryLink(entries[0]), class: !isMatrix && ["marked", worstTone(entries)], "data-focus": `row ${row}` }, page.rows.name[row]);
  const copies = !isMatrix && entries.length > 1 && el("span", { class: "muted", title: `Each figure is the largest of ${entries.length}` }, ` ×${entries.length}`);
  return el("tr", {}, el("th", { scope: "row", class: "name" }, name, copies), columns.map(cell));
}

function tableLegend(columns, isMatrix) {
  const { level, tone } = page.findings;
  const levels = Map.groupBy(level.list ?? [], (_, i) => wordAt(tone, level.at.indexOf(i)));
  const marks = [...levels].filter(([name]) => name !== "plain").map(([name, words]) => el("span", { class: ["marked", name] }, words.join(", "), " "));
  const notes = (isMatrix ? [page.metrics[columns[0].metric]] : page.metrics).filter(({ note }) => note).map(({ title, note }) => [el("b", {}, title), `: ${note} `]);
  return el("p", { class: "legend" }, marks, "? is unknown. ", page.entries.before && "Columns sort by the change. ", notes);
}

function tableView() {
  if (page.rankedRows.length === 0) return { node: el("p", { class: "empty" }, `No ${plural(page.noun)}.`) };
  const several = page.columns.length > 1;
  const figures = several && chooser("show", "Figure", page.metrics.map(({ title }) => [title, title]));
  const tools = toolbar(searchBox(`Search ${plural(page.noun)}`),
    several && chooser("arch", "On", [["", "all"], ...page.columns.map((column) => [column, column])]), figures);
  const body = el("div");

  async function update() {
    const terms = termsOf(state.q);
    if (terms.length) await loadLongNames();
    const [columns, matches] = [tableColumns(), terms.map(rowsMatching)];
    const isMatrix = several && !page.columns.includes(state.arch);
    const rows = page.rankedRows.filter((row) => matches.every((match) => match[row]) && (isMatrix || copiesOf(row, columns[0].column).length));
    const { shown, pager } = paged(sortRows(rows, columns), 100);
    if (figures) figures.node.hidden = !isMatrix;
    tools.sync(rows.length < page.rankedRows.length && `${formatCount(rows.length)} of `, countOf(page.rankedRows.length, page.noun),
      !several && ` on ${page.columns[0]}`, !state.sort && `, ${page.order}`);
    const headings = columns.map(({ title, metric }) => sortHeading(title, title, page.metrics[metric].unit !== "words", page.metrics[metric].note));
    fill(body, rows.length === 0 ? el("p", { class: "empty" }, `No ${page.noun} matches.`) : [
      scrollable(el("table", { class: "grid", onkeydown: moveInGrid },
        el("thead", {}, el("tr", {}, sortHeading("name", page.noun, false), headings)),
        el("tbody", {}, shown.map((row) => tableRow(row, columns, isMatrix))))),
      pager, tableLegend(columns, isMatrix),
    ]);
  }
  return { node: [tools.node, body], update };
}
