// The project in the current folder. The environment wins over .dev.vars, and that over `vars`.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { Failure, text, type Values } from "./command.js";
import { readText } from "./input.js";
import { secretOf, type Source, sourceName, sourcesOf } from "./rules.js";
import { CONFIG_FILES, readConfig, type Table } from "./wrangler-config.js";

export const PROJECT_OPTIONS = {
  config: { ...text("file", "Wrangler's configuration, if not in this folder"), short: "c" },
  env: { ...text("name", "The environment in that configuration"), short: "e" },
};

export interface Project {
  configPath: string | undefined;
  secretsPath: string;
  vars: Table;
  bindings: string[];
}

export async function loadProject(values: Values<typeof PROJECT_OPTIONS>): Promise<Project> {
  const configPath = values.config ?? CONFIG_FILES.find((file) => existsSync(file));
  const { vars = {}, bindings = [] } = configPath ? await readConfig(configPath, values.env) : {};
  const shared = join(dirname(configPath ?? "."), ".dev.vars");
  const own = `${shared}.${values.env}`;
  const secretsPath = values.env && existsSync(own) ? own : shared;
  const secrets = existsSync(secretsPath) ? parseDevVars(await readText(secretsPath)) : {};
  return { configPath, secretsPath, bindings, vars: { ...vars, ...secrets, ...process.env } };
}

/** Node loses the entry after a line that sets nothing but has spaces, before or after its `=`. */
export function parseDevVars(content: string): Table {
  return { ...parseEnv(content.replace(/^[ \t]+(?=#|$)|(?<==)[ \t]+$/gm, "")) };
}

export function requireConfig({ configPath }: Project): void {
  if (configPath) return;
  throw new Failure("there is no wrangler.toml here. Run `hooksill init`, or pass --config");
}

/** The first of these secrets that is set. */
export function requireSecret(project: Project, ...names: string[]): string {
  const found = names.map((name) => secretOf(project.vars, name)).find(Boolean);
  return found ?? unset(project, ...names);
}

export function unset({ secretsPath }: Project, ...names: string[]): never {
  throw new Failure(`set ${names.join(" or ")} in the environment or in ${secretsPath}`);
}

/** Where no sources are configured, a name stands for the built-in sender. */
export function findSource(project: Project, name: string): Source {
  const sources = sourcesOf(project.vars);
  if (sources.length === 0) return { name: sourceName(name), sender: name };
  const found = sources.find((source) => source.name === name);
  if (found) return found;
  const known = sources.map((source) => source.name).join(", ");
  throw new Failure(`there is no source "${name}". The sources are: ${known}`);
}
