// The suites that depend most on the browser, again in Firefox. `TEST_BROWSER=firefox` runs any other.

process.env.TEST_BROWSER = "firefox";
for (const suite of ["check", "page", "console"]) {
  await import(`./${suite}.test.js`);
}
