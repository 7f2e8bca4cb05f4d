// Light or dark: the system's choice, until the reader makes one, which the browser then remembers.
/* exported restoreTheme, switchTheme */

const themeKey = "memcontract-theme";

/** A sandboxed page has no storage, and keeps a choice only until it is closed. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function restoreTheme() {
  const theme = withStorage((storage) => storage.getItem(themeKey));
  if (theme) document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  withStorage((storage) => storage.setItem(themeKey, dataset.theme));
}
