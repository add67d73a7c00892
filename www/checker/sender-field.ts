// A list of the built-in senders, and a place to describe another.

import { parse, TomlError } from "smol-toml";
import { type Sender, senders, VerificationError } from "../../npm/verify/index.js";
import { summarize } from "../../npm/verify/samples.js";
import type { Summary } from "../../npm/verify/wasm/from-rust.js";
import { capitalized } from "../../npm/shared/words.js";
import { byId, element } from "../shared/dom.js";

const CUSTOM = "custom";
const SAMPLE = `signature = { header = "x-signature", prefix = "sha256=" }
encoding = "hex"
signed = "{body}"`;

export const summaries = new Map<string, Summary>(senders.map((name) => [name, summarize(name)]));

export const titleOf = (name: string): string => summaries.get(name)?.title ?? "As described";

export function endpointHint(sender: Summary | undefined, otherwise: string): string {
  return sender?.endpoint ? capitalized(sender.endpoint) : otherwise;
}

export class SenderField {
  readonly #select: HTMLSelectElement;
  readonly #description: HTMLTextAreaElement;
  readonly #custom: HTMLElement;

  constructor(id: string) {
    this.#select = byId(id);
    const sorted = [...summaries.values()].toSorted((a, b) => a.title.localeCompare(b.title));
    this.#select.append(
      element("option", { value: CUSTOM }, "Describe another sender…"),
      ...sorted.map(({ name, title }) => element("option", { value: name }, title)),
    );
    const described = `${id}-description`;
    this.#description = element(
      "textarea",
      { id: described, rows: "6", autocomplete: "off" },
      SAMPLE,
    );
    this.#custom = element(
      "div",
      { class: "field", hidden: "" },
      element("label", { for: described }, "Sender description"),
      this.#description,
      element("p", { class: "hint" }, "TOML as in wrangler.toml, or JSON."),
    );
    this.#select.parentElement?.after(this.#custom);
  }

  /**
   * `undefined` if it is to be detected. Throws for a description that does not parse. Reading it
   * also shows or hides the description, so the two agree however the list came to change.
   */
  get value(): Sender | undefined {
    const { value } = this.#select;
    this.#custom.hidden = value !== CUSTOM;
    return value === CUSTOM ? parseDescription(this.#description.value) : value || undefined;
  }

  choose(sender: Sender): void {
    if (typeof sender === "string") this.#select.value = sender;
    else this.describe(JSON.stringify(sender, null, 2));
  }

  describe(text: string): void {
    this.#select.value = CUSTOM;
    this.#description.value = text;
  }
}

type Table = Record<string, unknown>;
const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function parseDescription(text: string): Sender {
  const isJson = text.trimStart().startsWith("{");
  try {
    return withoutHeader(isJson ? JSON.parse(text.trim()) : parse(text));
  } catch (error) {
    const where =
      error instanceof TomlError ? ` at line ${error.line}, column ${error.column}` : "";
    const problem = `the description is not valid ${isJson ? "JSON" : "TOML"}${where}`;
    throw new VerificationError("invalid_scheme", problem);
  }
}

/** Steps down through a header such as `[vars.SOURCES.shop.sender]`. */
function withoutHeader(table: Table): Sender {
  if (table.sender) return table.sender as Sender;
  const [only, ...others] = Object.values(table);
  const isWrapper = isTable(only) && others.length === 0 && !("signature" in table);
  return isWrapper ? withoutHeader(only) : table;
}
