/** A hook that fails must not end the process, since anyone can set some of them off. */
export function guarded<T>(hook: ((value: T) => unknown) | undefined): (value: T) => void {
  return (value) => void (async () => hook?.(value))().catch(console.error);
}
