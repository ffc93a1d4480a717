// The keyboard: keys that work everywhere, and arrows in tables and lists.

const keyHelp = [
  ["/", "Search; ↓ goes on to the results"], ["1 2 3", "The tabs"], ["↑ ↓ ← → or j k", "Move in a table, a list or the code"],
  ["c", "Go to the code"], ["n p", "In the code, the next and previous finding or change"], ["Enter", "Follow a link or a branch; in the source, the line's next run of code"],
  ["[ ]", "The previous and next architecture"], ["t", "Light or dark"], ["?", "These keys"],
];

const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;
const verticalStep = (event) => !hasModifier(event) && { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];

function moveFocus(event, target) {
  if (!target) return;
  event.preventDefault();
  target.focus();
}

function moveInList(event) {
  const links = [...event.currentTarget.querySelectorAll("a.name")];
  if (verticalStep(event) && links.includes(event.target)) moveFocus(event, links[links.indexOf(event.target) + verticalStep(event)]);
}

function moveInGrid(event) {
  const cell = event.target.closest("td, th");
  const [down, across] = [verticalStep(event) || 0, (!hasModifier(event) && { ArrowRight: 1, ArrowLeft: -1 }[event.key]) || 0];
  if (!cell || !(down || across)) return;
  const { rows } = event.currentTarget;
  for (let [r, c] = [cell.parentElement.rowIndex + down, cell.cellIndex + across]; rows[r]?.cells[c]; [r, c] = [r + down, c + across]) {
    const link = rows[r].cells[c].querySelector("a");
    if (link) return moveFocus(event, link);
  }
}

function pressAnywhere(event) {
  const find = (selector) => document.querySelector(selector);
  if (event.defaultPrevented || hasModifier(event)) return;
  if (event.target.matches("input, select")) {
    if (event.target.id === "search" && event.key === "ArrowDown") moveFocus(event, find("#view tbody a, #view a.name"));
    return;
  }
  const architecture = find('[aria-label="Architecture"] [aria-current]');
  const actions = {
    "/": () => moveFocus(event, find("#search")),
    c: () => moveFocus(event, find("#machine")),
    "[": () => architecture?.previousElementSibling?.click(),
    "]": () => architecture?.nextElementSibling?.click(),
    t: () => find("#theme").click(),
    "?": () => find("#keys").togglePopover(),
  };
  if (Object.hasOwn(actions, event.key)) actions[event.key]();
  else if (/^[1-9]$/.test(event.key)) find(`#tabs a:nth-child(${event.key})`)?.click();
}
