import { readFileSync } from "node:fs";

/** The code in a page's fenced blocks of one language. */
export function examples(page, language) {
  const fenced = new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, "g");
  return Array.from(readFileSync(page, "utf8").matchAll(fenced), ([, code]) => code);
}
