// The findings, grouped as the text report groups them.

function ruleHelp(rule) {
  const help = page.help?.[rule];
  return help && el("details", {}, el("summary", {}, `About ${rule}`), el("div", { class: "help" }, blocks(help.slice(1))));
}

function findingSubject({ entry, subject, offsets, source }) {
  const place = source && el("span", { class: "muted", title: source }, " at ", baseName(source));
  if (entry < 0) return [el("span", { class: "name" }, subject), place];
  return [el("a", { class: "name", href: entryLink(entry, offsets[0]), "data-focus": `entry ${entry} ${offsets[0] ?? 0}` }, nameOf(entry)), ` on ${columnOf(entry)}`, place];
}

function findingCard(finding, subject, ...extra) {
  return el("article", { class: ["finding", finding.tone] },
    el("h3", {}, badge(finding.tone, finding.level), " ", el("span", { class: "rule" }, finding.rule), " ", subject),
    finding.message && el("p", {}, finding.message),
    finding.fix && el("p", {}, el("b", {}, "Try: "), finding.fix),
    el("div", { class: "more" }, extra, ruleHelp(finding.rule)));
}

function groupCard(group, members) {
  const mostListed = 200;
  const [worst, others] = [findingAt(members[0]), members.slice(1)];
  const list = el("ul");
  const show = () => fill(list,
    others.slice(0, mostListed).map(findingAt).map((other) => el("li", {}, findingSubject(other), other.message !== worst.message && el("p", { class: "muted" }, other.message))),
    others.length > mostListed && el("li", {}, `${formatCount(others.length - mostListed)} more; a search narrows them.`));
  const opened = () => (state.open ?? "").split(",").filter(Boolean);
  const isOpen = opened().includes(String(group));
  const toggled = ({ target }) => {
    if (target.open !== isOpen) adjust({ open: (target.open ? [...opened(), group] : opened().filter((g) => g !== String(group))).join(",") });
  };
  return findingCard(worst, findingSubject(worst), others.length > 0 && el("details", { open: isOpen && "", ontoggle: toggled },
    el("summary", { "data-focus": `group ${group}` }, `${formatCount(others.length)} more like it`), isOpen && show()));
}

function matchingFindings(terms) {
  const columns = page.findings;
  const searched = [columns.rule, columns.subject, columns.message, columns.source];
  const tests = terms.map((term) => {
    const [rows, texts] = [rowsMatching(term), searched.map(({ list }) => list.map((text) => term.test(text)))];
    return (i) => rows[page.entries.row[columns.entry[i]]] || searched.some(({ at }, field) => texts[field][at[i]]);
  });
  const chosen = (key, value) => !state[key] || state[key] === value;
  return page.allFindings.filter((i) => chosen("level", wordAt(columns.level, i)) && chosen("rule", wordAt(columns.rule, i))
    && (columns.entry[i] < 0 || chosen("arch", columnOf(columns.entry[i]))) && tests.every((test) => test(i)));
}

function countedOptions({ list, at }) {
  const counts = list.map(() => 0);
  at.forEach((word) => counts[word]++);
  return [["", "all"], ...list.map((word, i) => [word, `${word} (${formatCount(counts[i])})`])];
}

function findingsView() {
  if (page.allFindings.length === 0) return { node: el("p", { class: "empty" }, `No ${page.tabs.find(({ view }) => view === "findings").label.toLowerCase()}.`) };
  const tools = toolbar(searchBox("Search names, messages and files"),
    chooser("level", "Level", countedOptions(page.findings.level)), chooser("rule", "Kind", countedOptions(page.findings.rule)),
    page.columns.length > 1 && chooser("arch", "On", [["", "all"], ...page.columns.map((column) => [column, column])]));
  const body = el("div", { onkeydown: moveInList });

  async function update() {
    const terms = termsOf(state.q);
    if (terms.length) await loadLongNames();
    const matching = matchingFindings(terms);
    const groups = [...Map.groupBy(matching, (i) => page.findings.group[i])];
    const { shown, pager } = paged(groups, 40);
    tools.sync(`${formatCount(matching.length)} in ${countOf(groups.length, "group")}, worst first`);
    fill(body, groups.length ? shown.map(([group, members]) => groupCard(group, members)) : el("p", { class: "empty" }, "Nothing matches."), pager,
      page.findingsLeftOut > 0 && el("p", { class: "notice" }, `The least ${countOf(page.findingsLeftOut, "finding")} had no room in this page; --format json has all.`));
  }
  return { node: [tools.node, body], update };
}
