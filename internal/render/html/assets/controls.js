// The controls of the lists. Each keeps its value in the state, and has sync to read it back.

function searchBox(placeholder) {
  const input = el("input", {
    type: "search", id: "search", placeholder, "aria-label": placeholder, spellcheck: "false", autocomplete: "off",
    oninput: () => adjust({ q: input.value, page: null, open: null }),
  });
  return { node: input, sync: () => input.value !== (state.q ?? "") && (input.value = state.q ?? "") };
}

// chooser takes options as pairs of a value and a label; the first is the default.
function chooser(key, label, options) {
  const select = el("select", { id: key, onchange: () => adjust({ [key]: select.value, page: null, open: null }) },
    options.map(([value, text]) => el("option", { value }, text)));
  const sync = () => (select.selectedIndex = Math.max(0, options.findIndex(([value]) => value === state[key])));
  return { node: el("label", {}, label, " ", select), sync };
}

function toolbar(...controls) {
  const present = controls.filter(Boolean);
  const count = el("span", { class: "count", role: "status" });
  return {
    node: el("div", { class: "toolbar" }, present.map((control) => control.node), count),
    sync(...words) {
      present.forEach((control) => control.sync());
      fill(count, words);
    },
  };
}

// paged gives the items of the page that the state names, and links to the others.
function paged(items, perPage) {
  const pages = Math.ceil(items.length / perPage);
  const number = clamp(Math.floor(state.page) || 1, 1, Math.max(pages, 1));
  const link = (to, label) => (to === number || to < 1 || to > pages
    ? el("span", { class: "muted" }, label)
    : el("a", { href: hashWith({ page: to > 1 && to }), "data-focus": label }, label));
  return {
    shown: items.slice((number - 1) * perPage, number * perPage),
    pager: pages > 1 && el("nav", { class: "pager", "aria-label": "Pages" },
      link(1, "First"), link(number - 1, "Previous"), el("span", {}, `Page ${number} of ${formatCount(pages)}`), link(number + 1, "Next"), link(pages, "Last")),
  };
}

// switcher is a row of links, of which one is the current.
function switcher(label, links) {
  return el("nav", { class: "switcher", "aria-label": label },
    links.map(({ href, text, current, tone }) => el("a", { href, class: ["marked", tone], "aria-current": current && "true", "data-focus": `${label} ${text}` }, text)));
}
