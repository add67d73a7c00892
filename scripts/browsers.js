import { existsSync } from "node:fs";
import { output, run } from "./shell.js";

/** What each may be called on the path. The first is Debian's package, and the lightest. */
const NAMES = {
  chromium: ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"],
  firefox: ["firefox-esr", "firefox"],
};

/**
 * The system's own; without one, Playwright's is used.
 * @param {keyof typeof NAMES} browser
 */
export function pathOf(browser) {
  return NAMES[browser].map((name) => output("which", [name])?.trim()).find(Boolean);
}

export function installBrowsers() {
  const missing = () => /** @type {const} */ (["chromium", "firefox"]).filter((it) => !pathOf(it));
  if (missing().length > 0 && process.getuid?.() === 0 && existsSync("/etc/debian_version")) {
    const packages = missing().map((browser) => NAMES[browser][0]);
    run("apt-get", ["update"]);
    run("apt-get", ["install", "--yes", "--no-install-recommends", ...packages], {
      DEBIAN_FRONTEND: "noninteractive",
    });
  }
  if (missing().length > 0) run("playwright-core", ["install", ...missing()]);
}
