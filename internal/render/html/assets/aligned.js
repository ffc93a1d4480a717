// The instructions of two builds, side by side.

function alignedView(rows) {
  const isUnpaired = (row) => !row.old || !row.new;
  // Other registers count as a difference only where there is no other, since they would bury it.
  const differs = rows.some(isUnpaired) ? isUnpaired : (row) => row.renamed;
  const starts = runsOf(range(rows.length).filter((i) => differs(rows[i]))).map(([first]) => first);
  const half = largest(rows.flatMap((row) => [row.old?.length, row.new?.length])) + 12;
  const side = (offset, text, kind, sign) => el("span", { class: ["half", text && kind] },
    el("span", { class: "cell offset" }, text && formatOffset(offset)), text && `${kind ? sign : " "} ${text}`);
  const chosen = () => (state.row ? clamp(Math.floor(state.row) || 1, 1, rows.length) - 1 : starts[0] ?? -1);
  const choose = (row) => adjust({ row: row + 1 });
  const list = scroller({
    id: "aligned", label: "Old and new instructions", count: rows.length, characters: 2 * half, choose,
    heading: el("div", { class: "row heading", "aria-hidden": "true" }, ["old", "new"].map((build) => el("span", { class: "half" }, el("span", { class: "cell offset" }, "offset"), `  ${build}`))),
    drawRow(i) {
      const row = rows[i];
      return el("div", { class: "row" }, side(row.a, row.old, row.renamed ? "renamed" : !row.new && "removed", row.renamed ? "~" : "−"),
        side(row.b, row.new, row.renamed ? "renamed" : !row.old && "added", row.renamed ? "~" : "+"));
    },
    keys: { n: (from) => nextOf(starts, from, 1), p: (from) => nextOf(starts, from, -1) },
  });
  const count = (test) => formatCount(rows.filter(test).length);
  const step = (label, direction) => starts.length > 0 && el("button", { onclick: () => choose(nextOf(starts, chosen(), direction)) }, label);
  return {
    node: el("section", { class: "card code" },
      el("div", { class: "toolbar" }, el("h3", {}, "Instructions, lined up"),
        el("p", { class: "status" }, `${count((row) => !row.new)} removed (−), ${count((row) => !row.old)} added (+), ${count((row) => row.renamed)} with other registers (~). NOPs are left out.`),
        step("Previous change", -1), step("Next change", 1)),
      el("div", { class: "panes alone" }, list.node)),
    update: () => list.select(chosen()),
  };
}
