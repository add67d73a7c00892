import { once } from "node:events";
import { createServer } from "node:http";

/** Serves `listener` on loopback until the test ends, and gives its origin. */
export async function serve(t, listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** For a program that cannot be told to pick one. */
export async function freePort() {
  const spare = createServer().listen(0, "127.0.0.1");
  await once(spare, "listening");
  const { port } = spare.address();
  await once(spare.close(), "close");
  return port;
}
