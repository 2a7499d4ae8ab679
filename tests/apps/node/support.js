import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { createClient } from "redis";

export const address = { host: "127.0.0.1", port: Number(process.env.SERVER_PORT) };

// Each client is closed when the test `t` ends.
export async function nodeRedis(t, options = {}) {
  const client = await createClient({ socket: address, ...options }).connect();
  t.after(() => client.destroy());
  return client;
}

export function ioredis(t, options = {}) {
  const client = new Redis({ ...address, ...options });
  t.after(() => client.disconnect());
  return client;
}

export async function waitUntil(condition) {
  const deadline = Date.now() + 20_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
    await sleep(5);
  }
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
