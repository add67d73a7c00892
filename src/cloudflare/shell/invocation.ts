// What a request keeps outside the wasm, so that it is the same if the request is run again.

interface TenantStore {
  get(key: string): unknown;
  put(...args: unknown[]): unknown;
  delete(key: string): unknown;
  list(options: unknown): unknown;
}

/** `handle` adds these to the context, since an embedding Worker's may differ for each request. */
interface Embedding {
  base?: string;
  tenants?: TenantStore | null;
}

export class Invocation {
  readonly arrivedAt = Date.now();
  readonly base: string;
  /** Rust sets this when it first needs one. */
  id: string | undefined;
  readonly #tenants: unknown;

  constructor(context: ExecutionContext, env: { TENANTS?: unknown }) {
    const { base = "", tenants = env.TENANTS } = context as Embedding;
    this.base = base;
    this.#tenants = tenants;
  }

  get hasTenants(): boolean {
    return typeof this.#tenants === "object" && this.#tenants !== null;
  }

  /** A user's store may be any object, and give or throw anything. This one behaves as KV does. */
  get TENANTS(): TenantStore {
    const store = this.#tenants as TenantStore;
    return {
      get: async (key) => asText(await store.get(key)),
      put: async (...args) => store.put(...args),
      delete: async (key) => store.delete(key),
      list: async (options) => store.list(options),
    };
  }
}

function asText(tenant: unknown): string | null {
  if (tenant === null || tenant === undefined) return null;
  return typeof tenant === "string" ? tenant : (JSON.stringify(tenant) ?? "");
}
