import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { ioredis, waitUntil } from "./support.js";

test("a pipeline reports each command's own result", async (t) => {
  const results = await ioredis(t).pipeline().set("s", "x").lpush("s", 1).get("s").exec();
  assert.deepEqual([results[0], results[2]], [[null, "OK"], [null, "x"]]);
  assert.match(results[1][0].message, /^WRONGTYPE/);
});

test("binary values and key prefixes pass through a transaction", async (t) => {
  const value = Buffer.from([0, 255, 13, 10]);
  const results = await ioredis(t, { keyPrefix: "app:" }).multi().set("b", value).strlen("b").exec();
  assert.deepEqual(results, [[null, "OK"], [null, 4]]);
  assert.deepEqual(await ioredis(t).getBuffer("app:b"), value);
});

test("a command defined in Lua survives SCRIPT FLUSH", async (t) => {
  const client = ioredis(t);
  const lua = "return {redis.call('INCRBY', KEYS[1], ARGV[1] * 2), KEYS[1]}";
  client.defineCommand("addTwice", { numberOfKeys: 1, lua });
  assert.deepEqual(await client.addTwice("n", 2), [4, "n"]);
  await client.script("FLUSH");
  assert.deepEqual(await client.addTwice("n", 3), [10, "n"]);
});

test("a blocked pop is woken by a push", async (t) => {
  const producer = ioredis(t);
  const popped = ioredis(t).blpop("jobs", 0);
  await waitUntil(async () => (await producer.info("clients")).includes("blocked_clients:1"));
  await producer.rpush("jobs", "a");
  assert.deepEqual(await popped, ["jobs", "a"]);
});

test("a killed subscriber reconnects and subscribes again", async (t) => {
  const [client, subscriber] = [ioredis(t), ioredis(t)];
  await subscriber.psubscribe("news.*");
  assert.equal(await client.client("KILL", "TYPE", "pubsub"), 1);
  const heard = once(subscriber, "pmessage");
  await waitUntil(() => client.publish("news.today", "hello"));
  assert.deepEqual(await heard, ["news.*", "news.today", "hello"]);
});

test("a monitor sees a script and its commands", async (t) => {
  const client = ioredis(t);
  const monitor = await client.monitor();
  t.after(() => monitor.disconnect());
  const seen = [];
  monitor.on("monitor", (_, words, source) => seen.push([words[0], source === "lua"]));
  await client.eval("return redis.call('get', 'k')", 0);
  await waitUntil(() => seen.at(-1)?.[0] === "get");
  assert.deepEqual(seen.slice(-2), [["eval", false], ["get", true]]);
});
