// Keeps the reader's place in the address, so that reloading, going back and shared links all return to it.

const readHash = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

let state = readHash();
let placeChanged = () => {};
let pendingSave = null;
let lastSave = -Infinity;

function hashOf(place) {
  return "#" + new URLSearchParams(Object.entries(place).filter(([, value]) => isPresent(value) && value !== ""));
}

const hashWith = (changes) => hashOf({ ...state, ...changes });

function savePlace() {
  clearTimeout(pendingSave);
  [pendingSave, lastSave] = [null, performance.now()];
  history.replaceState({ scroll: scrollY }, "", hashOf(state));
}

// Browsers refuse more than a few changes of address a second, which a held key would make.
function savePlaceSoon() {
  const wait = lastSave + 350 - performance.now();
  if (wait <= 0) savePlace();
  else pendingSave ??= setTimeout(savePlace, wait);
}

// adjust changes the place without a new step in the history.
function adjust(changes) {
  state = Object.fromEntries(new URLSearchParams(hashWith(changes).slice(1)));
  savePlaceSoon();
  placeChanged({});
}

function visit(hash) {
  savePlace();
  location.hash = hash;
}

// watchPlace tells the listener of the first place and of every change, and how far it was scrolled if it was seen before.
function watchPlace(listener) {
  const arrive = () => {
    clearTimeout(pendingSave);
    [pendingSave, state] = [null, readHash()];
    return listener({ arrived: true, scroll: history.state?.scroll });
  };
  placeChanged = listener;
  history.scrollRestoration = "manual";
  addEventListener("popstate", arrive);
  addEventListener("scroll", savePlaceSoon);
  addEventListener("click", (event) => event.target.closest?.("a") && savePlace(), true);
  return arrive();
}
