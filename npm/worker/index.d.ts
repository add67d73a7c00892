/** The Durable Object class; bind it as `LEDGER`. */
export declare const Ledger: new (state: unknown, env: unknown) => object;

/** The Worker: export it as your entry file's default. */
declare const worker: new (
  context: unknown,
  env: unknown,
) => { fetch(request: Request): Promise<Response> };
export default worker;
