import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { RedisStore } from "connect-redis";
import express from "express";
import session from "express-session";
import { nodeRedis, waitUntil } from "./support.js";

// A site that counts visits. Returns its store and a browser that keeps one cookie.
async function startSite(t, prefix) {
  const client = await nodeRedis(t);
  const store = new RedisStore({ client, prefix });
  const options = { secret: "test", resave: false, saveUninitialized: false };
  const site = express()
    .use(session({ ...options, store, cookie: { maxAge: 600_000 } }))
    .get("/", ({ session }, response) => response.json((session.visits = (session.visits ?? 0) + 1)))
    .get("/logout", ({ session }, response) => session.destroy(() => response.json(0)))
    .listen(0, "127.0.0.1");
  t.after(() => site.close());
  await once(site, "listening");

  let cookie = "";
  async function visit(path) {
    const url = `http://127.0.0.1:${site.address().port}${path}`;
    const response = await fetch(url, { headers: { cookie } });
    cookie = response.headers.get("set-cookie")?.split(";")[0] ?? cookie;
    return response.json();
  }
  return { client, store, visit };
}

test("a session lasts between requests, until logout", async (t) => {
  const { store, visit } = await startSite(t, "a:");
  assert.deepEqual([await visit("/"), await visit("/"), await visit("/")], [1, 2, 3]);
  assert.deepEqual((await store.all()).map(({ visits }) => visits), [3]);
  await visit("/logout");
  assert.equal(await store.length(), 0);
  assert.equal(await visit("/"), 1);
});

test("a session has the cookie's lifetime, and is gone when it expires", async (t) => {
  const { client, store, visit } = await startSite(t, "b:");
  await visit("/");
  const key = `b:${(await store.ids())[0]}`;
  const ttl = await client.ttl(key);
  assert.ok(ttl > 500 && ttl <= 600, `${ttl}`);
  await client.pExpire(key, 10);
  await waitUntil(async () => (await store.length()) === 0);
  assert.equal(await visit("/"), 1);
});
