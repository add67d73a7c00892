import { once } from "node:events";

/**
 * A connection to the inspector of the Worker named hooksill.
 * @param {import("miniflare").Miniflare} miniflare
 */
export async function inspect(miniflare) {
  const socket = new WebSocket(new URL("/core:user:hooksill", await miniflare.getInspectorURL()));
  await once(socket, "open");
  return {
    close: () => socket.close(),
    /** @param {string} method */
    async ask(method) {
      socket.send(JSON.stringify({ id: 1, method }));
      for (;;) {
        const { id, result } = JSON.parse((await once(socket, "message"))[0].data);
        if (id === 1) return result;
      }
    },
  };
}
