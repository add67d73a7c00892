// Reads the variables and bindings that wrangler would give the Worker.

import { parse as parseJsonc, type ParseError, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { Failure } from "./command.js";
import { readText } from "./input.js";

/** In wrangler's order of preference. */
export const CONFIG_FILES = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];

export type Table = Record<string, unknown>;

/** Anything but a table counts as an empty one. */
export function asTable(value: unknown): Table {
  return value && typeof value === "object" && !Array.isArray(value) ? (value as Table) : {};
}

export async function readConfig(
  path: string,
  env: string | undefined,
): Promise<{ vars: Table; bindings: string[] }> {
  const text = await readText(path);
  const root = /\.jsonc?$/.test(path) ? fromJsonc(path, text) : fromToml(path, text);
  const environments = asTable(root.env);
  if (env && !Object.hasOwn(environments, env)) {
    const known = Object.keys(environments).join(", ") || "none";
    throw new Failure(`${path} has no environment "${env}". It has: ${known}`);
  }
  // An environment inherits neither variables nor bindings.
  const config = env ? asTable(environments[env]) : root;
  const bindings = [
    ...column(config.kv_namespaces, "binding"),
    ...column(asTable(config.queues).producers, "binding"),
    ...column(asTable(config.durable_objects).bindings, "name"),
    ...column(config.services, "binding"),
    ...column(config.workflows, "binding"),
  ];
  return { vars: asTable(config.vars), bindings };
}

function column(rows: unknown, key: string): string[] {
  return Array.isArray(rows) ? rows.map((row) => String(asTable(row)[key])) : [];
}

function fromToml(path: string, text: string): Table {
  try {
    return parseToml(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold a secret.
    throw new Failure(`${path}, line ${error.line}: ${error.message.split("\n")[0]}`);
  }
}

function fromJsonc(path: string, text: string): Table {
  const errors: ParseError[] = [];
  const root = parseJsonc(text, errors, { allowTrailingComma: true });
  if (errors.length === 0) return asTable(root);
  const line = text.slice(0, errors[0].offset).split("\n").length;
  throw new Failure(`${path}, line ${line}: invalid JSON: ${printParseErrorCode(errors[0].error)}`);
}
