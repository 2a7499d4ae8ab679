import assert from "node:assert/strict";
import { test } from "node:test";
import { WatchError } from "redis";
import { nodeRedis, times, waitUntil } from "./support.js";

test("every type comes back in its own shape, in RESP2 and RESP3", async (t) => {
  for (const RESP of [2, 3]) {
    const client = await nodeRedis(t, { RESP, database: RESP, name: "shop" });
    await client.hSet("cart", { apple: 3 });
    await client.zAdd("ranks", { value: "a", score: 1.5 });
    await client.sAdd("tags", "x");
    const id = await client.xAdd("log", "*", { line: "1" });
    assert.deepEqual({ ...(await client.hGetAll("cart")) }, { apple: "3" });
    assert.deepEqual(await client.zRangeWithScores("ranks", 0, -1), [{ value: "a", score: 1.5 }]);
    assert.deepEqual(await client.sMembers("tags"), ["x"]);
    assert.equal((await client.xRange("log", "-", "+"))[0].id, id);
    const { name, db } = await client.clientInfo();
    assert.deepEqual([name, db], ["shop", RESP]);
  }
});

test("a transaction runs, unless a watched key changes", async (t) => {
  const [client, other] = [await nodeRedis(t), await nodeRedis(t)];
  assert.deepEqual(await client.multi().set("n", 1).incr("n").exec(), ["OK", 2]);
  await client.watch("n");
  await other.incr("n");
  await assert.rejects(client.multi().incr("n").exec(), WatchError);
});

test("a scan finds every key", async (t) => {
  const client = await nodeRedis(t);
  const keys = times(500, (index) => `item:${index}`);
  await Promise.all(keys.map((key) => client.set(key, "v")));
  const found = new Set();
  for await (const page of client.scanIterator({ MATCH: "item:*", TYPE: "string" }))
    page.forEach((key) => found.add(key));
  assert.deepEqual(found, new Set(keys));
});

test("a subscriber hears that a key has expired", async (t) => {
  const [client, subscriber] = [await nodeRedis(t), await nodeRedis(t)];
  const { promise, resolve } = Promise.withResolvers();
  await client.configSet("notify-keyspace-events", "Ex");
  await subscriber.subscribe("__keyevent@0__:expired", resolve);
  await client.set("brief", "v", { expiration: { type: "PX", value: 10 } });
  assert.equal(await promise, "brief");
});

test("the client-side cache serves reads until a write", async (t) => {
  const cached = await nodeRedis(t, { RESP: 3, clientSideCache: {} });
  const writer = await nodeRedis(t);
  await writer.set("price", "1");
  assert.deepEqual([await cached.get("price"), await cached.get("price")], ["1", "1"]);
  assert.equal(cached.clientSideCache.stats().hitCount, 1);
  await writer.set("price", "2");
  await waitUntil(async () => (await cached.get("price")) === "2");
});
