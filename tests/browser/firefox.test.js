// The pages' suites again, in Firefox.

process.env.TEST_BROWSER = "firefox";
for (const suite of ["check", "captures", "page", "sign", "console"]) {
  await import(`./${suite}.test.js`);
}
