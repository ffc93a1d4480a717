// Light or dark: the system's choice, until the reader makes one.

function themeButton() {
  const root = document.documentElement;
  const key = "warpvet-theme";
  // Storage throws where a page is sandboxed, as CI servers often do.
  const stored = (use) => {
    try {
      use(localStorage);
    } catch {}
  };
  stored((storage) => storage.getItem(key) && (root.dataset.theme = storage.getItem(key)));
  const toggle = () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    stored((storage) => storage.setItem(key, root.dataset.theme));
  };
  return el("button", { id: "theme", onclick: toggle }, "Theme");
}
