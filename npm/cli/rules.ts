// The Worker's own rules for settings and secrets, through the core.

import type { Sender } from "../verify/sender.js";
import { NAME_FORM, type SourceCheck } from "../verify/wasm/from-rust.js";
import { tools } from "../verify/wasm/tools.js";
import { Failure } from "./command.js";
import { asTable, type Table } from "./wrangler-config.js";

export interface Source {
  name: string;
  sender: Sender;
  tolerance?: number;
  url?: string;
  endpointId?: string;
}

const withOnly = (vars: Table, name: string) => JSON.stringify({ vars: { [name]: vars[name] } });

export function checkSources(vars: Table, bindings: string[]): SourceCheck[] {
  return JSON.parse(tools((core) => core.checkSources(JSON.stringify({ vars, bindings }))));
}

/** The core judges the values when they are used. */
export function sourcesOf(vars: Table): Source[] {
  if (vars.SOURCES === undefined) return [];
  const rows = JSON.parse(tools((core) => core.listSources(withOnly(vars, "SOURCES"))));
  return rows.map(([name, sender, settings]: unknown[]) => {
    const { tolerance, url, endpoint_id: endpointId } = asTable(settings);
    return { name, sender, tolerance, url, endpointId };
  });
}

export function sourceName(given: string): string {
  if (tools((core) => core.isSourceName(given))) return given;
  throw new Failure(`a source's name is ${NAME_FORM}`);
}

export function secretName(source: string, ending: string): string {
  return tools((core) => core.secretName(source, ending));
}

export function forwardSecretNames(source: string): string[] {
  return tools((core) => core.forwardSecretNames(source));
}

export function secretOf(vars: Table, name: string): string | undefined {
  return tools((core) => core.secret(withOnly(vars, name), name));
}

export function bearerToken(vars: Table, name: string): string | undefined {
  return tools((core) => core.bearerToken(withOnly(vars, name), name));
}

export function isLoopback({ hostname }: URL): boolean {
  return tools((core) => core.isLoopback(hostname));
}

export function publicUrl(source: Source, requested: string): string {
  return tools((core) => core.publicUrl(source.url, requested));
}
