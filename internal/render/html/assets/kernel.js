// One kernel on one architecture: its figures, findings, code and charts.

function chosenEntry() {
  const row = page.rows.key.indexOf(state.k);
  if (row < 0) return undefined;
  return state.arch ? copiesOf(row, page.columns.indexOf(state.arch))[(Number(state.copy) || 1) - 1] : page.entriesOfRow[row][0];
}

function copyChooser(entry, copies) {
  const label = (copy) => wordAt(page.entries.origin, copy);
  if (copies.length === 1) return el("span", { class: "muted name" }, label(entry));
  return el("label", {}, `One of ${copies.length}: `, el("select", { "data-focus": "copy", onchange: ({ target }) => visit(entryLink(copies[target.selectedIndex])) },
    copies.map((copy) => el("option", { selected: copy === entry && "" }, label(copy)))));
}

function kernelHeading(entry) {
  const row = page.entries.row[entry];
  const columns = page.columns.map((text, column) => ({ text, copies: copiesOf(row, column) })).filter(({ copies }) => copies.length);
  const names = el("div");
  const showNames = async () => {
    await loadLongNames();
    fill(names, [...new Set([longNames.full[row], longNames.symbol[row]])].filter(Boolean).map((name) => el("p", { class: "name" }, name)));
  };
  return [
    el("div", { class: "toolbar" }, el("h2", { class: "name" }, nameOf(entry)),
      switcher("Architecture", columns.map(({ text, copies }) => ({ text, href: entryLink(copies[0]), current: copies.includes(entry), tone: worstTone(copies) }))),
      copyChooser(entry, copiesOf(row, page.entries.column[entry])),
      el("details", { class: "names", ontoggle: showNames }, el("summary", {}, "Full name"), names)),
    el("dl", { class: "figures" }, page.metrics.map(({ title, note }, metric) => figureOf(entry, metric) !== ""
      && el("div", { title: note }, el("dt", {}, title), el("dd", {}, figureText(entry, metric))))),
  ];
}

function missingCode(entry, detail) {
  const reason = wordAt(page.entries.noCode, entry);
  if (reason || detail?.listings) return reason && el("p", { class: "notice" }, reason);
  const tag = page.rows.key[page.entries.row[entry]].split("~")[0];
  return el("p", { class: "notice" }, "This code is not embedded, to keep the page small. ",
    withCode(page.elsewhere ?? `Run the same command with \`-k '#${tag}'\` for a page that has it.`));
}

function ownFinding(finding, hasCode) {
  const mostLinks = 6;
  const links = hasCode && finding.offsets.slice(0, mostLinks).map((offset) => [" ", el("a", { class: "offset", href: entryLink(finding.entry, offset) }, formatOffset(offset))]);
  const more = hasCode && finding.offsets.length > mostLinks && ` and ${formatCount(finding.offsets.length - mostLinks)} more`;
  return findingCard(finding, el("span", { class: "muted", title: finding.source }, finding.source && `at ${baseName(finding.source)}`, links, more));
}

async function kernelView() {
  const entry = chosenEntry();
  if (entry === undefined) return { node: el("p", { class: "empty" }, `This page has no such ${page.noun ?? "kernel"}. The link may be for another page.`) };
  const detail = await loadDetail(entry);
  const findings = page.allFindings.filter((i) => page.findings.entry[i] === entry).map(findingAt);
  const listings = detail?.listings ?? [];
  const side = Math.max(0, listings.findIndex(({ label }) => label === state.code));
  const listing = listings[side];
  const code = listing?.text && codeView(listing, side === 0 ? findings : []);
  const aligned = detail?.aligned && alignedView(detail.aligned);
  const words = el("div", { class: "summary" }, cards(detail?.words));
  const charts = [...detail?.charts ?? [], ...listing?.charts ?? []];
  return {
    title: `${nameOf(entry)} on ${columnOf(entry)}`,
    node: [
      kernelHeading(entry),
      !aligned && words,
      findings.map((finding) => ownFinding(finding, listings.length > 0)),
      aligned && [aligned.node, words],
      missingCode(entry, detail),
      listings.length > 1 && switcher("Code", listings.map(({ label }, i) => ({ text: label, href: hashWith({ code: i > 0 && label, at: null, line: null }), current: i === side }))),
      listing?.caveats?.map((caveat) => el("p", { class: "notice" }, caveat)),
      code?.node,
      el("div", { class: "charts" }, charts.map(chartCard)),
      el("div", { class: "cards" }, cards(listing?.words)),
    ],
    update(change) {
      aligned?.update();
      code?.update(change);
    },
  };
}
