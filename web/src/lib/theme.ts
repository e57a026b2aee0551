import { Store } from "./store";

const key = "earmark.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function wantsDark(): boolean {
  const chosen = localStorage.getItem(key);
  return chosen ? chosen === "dark" : systemIsDark.matches;
}

export const dark = new Store(false);

function apply(): void {
  dark.set(wantsDark());
  document.documentElement.dataset.theme = dark.value ? "dark" : "light";
}

/** Choosing the system's theme goes back to following the system. */
export function toggleTheme(): void {
  if (dark.value === systemIsDark.matches) localStorage.setItem(key, dark.value ? "light" : "dark");
  else localStorage.removeItem(key);
  apply();
}

export function followTheme(): void {
  systemIsDark.addEventListener("change", apply);
  apply();
}
