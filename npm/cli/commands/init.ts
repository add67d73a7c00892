// Everything that can refuse does so before the first write.

import { cpSync, lstatSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { summarize } from "../../verify/samples.js";
import { openAppendable } from "../append.js";
import { command, EXIT, Failure, text } from "../command.js";
import { secretName, type Source, sourceName } from "../rules.js";
import { planSecrets } from "../dev-secrets.js";
import * as templates from "../templates.js";
import { print } from "../terminal.js";
import { CONFIG_FILES } from "../wrangler-config.js";

const { ENTRY, PAGES } = templates;
/** Beside the bundle, in dist/. */
const PACKAGED_PAGES = fileURLToPath(new URL("www", import.meta.url));

const exists = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

export const init = command({
  operands: "<sender...>",
  summary: "Start a receiver in this folder",
  details: `It writes wrangler.toml, ${ENTRY}, the pages and development secrets, and overwrites
nothing. Each sender becomes a source of the same name; name=sender gives it another.

  hooksill init sursa stripe
  hooksill init shop-eu=shopify shop-us=shopify`,
  options: { name: text("name", "The Worker's name. The default is hooksill") },
  async run(senders, { name: worker = "hooksill" }) {
    // The queue's name, which is seven longer, may have 63 characters.
    if (!/^[a-z\d]([a-z\d-]{0,54}[a-z\d])?$/.test(worker)) {
      throw new Failure("--name must be 1 to 56 small letters, digits and inner dashes");
    }
    const sources = senders.map(sourceFrom);
    if (new Set(sources.map(({ name }) => secretName(name, ""))).size < sources.length) {
      throw new Failure("two sources would share a name. Tell them apart with name=sender");
    }
    const taken = [...CONFIG_FILES, ENTRY, PAGES].filter(exists);
    if (taken.length > 0) {
      throw new Failure(`this folder already has ${taken.join(", ")}, so nothing was written.
Use an empty folder. To add a source, put it in wrangler.toml and run \`hooksill secrets\`.`);
    }
    const secrets = await planSecrets(".dev.vars", sources);
    const gitignore = await openAppendable(".gitignore");

    const ignored = gitignore.text.split(/\r?\n/);
    gitignore.append(templates.IGNORED.filter((line) => !ignored.includes(line)));
    secrets.write();
    const files = {
      "wrangler.toml": templates.wranglerToml(worker, sources),
      [ENTRY]: templates.ENTRY_TEXT,
      // Without one, npm would install into a parent folder's project.
      ...(!exists("package.json") && { "package.json": templates.PACKAGE_TEXT }),
    };
    for (const [path, content] of Object.entries(files))
      writeFileSync(path, content, { flag: "wx" });
    cpSync(PACKAGED_PAGES, PAGES, { recursive: true });

    print(`Wrote ${Object.keys(files).join(", ")}, ${PAGES}/, .dev.vars and .gitignore.\n`);
    print(templates.nextSteps(worker, sources));
    return EXIT.ok;
  },
});

function sourceFrom(operand: string): Source {
  const [, name, sender] = /^(?:([^=]*)=)?(.*)$/s.exec(operand) ?? [];
  const builtIn = summarize(sender).name;
  return { name: sourceName(name ?? builtIn), sender: builtIn };
}
