import assert from "node:assert/strict";
import { test } from "node:test";
import Redlock from "redlock";
import { ioredis, times } from "./support.js";

const patient = { retryCount: 4000, retryDelay: 3, retryJitter: 2 };

test("a lock keeps updates apart", async (t) => {
  async function addTen(client) {
    const redlock = new Redlock([client], patient);
    for (let round = 0; round < 10; round++) {
      const lock = await redlock.lock("lock", 60_000);
      await client.set("total", Number(await client.get("total")) + 1);
      await lock.unlock();
    }
  }
  await Promise.all(times(4, () => addTen(ioredis(t))));
  assert.deepEqual(await ioredis(t).mget("total", "lock"), ["40", null]);
});

test("a lock on several resources is extended, and then lost by expiry", async (t) => {
  const client = ioredis(t);
  const hasty = new Redlock([client], { retryCount: 0 });
  const first = await hasty.lock(["a", "b"], 60_000);
  await assert.rejects(hasty.lock(["b", "c"], 1000), Redlock.LockError);
  await first.extend(600_000);
  assert.ok((await client.pttl("b")) > 60_000);

  await client.pexpire("b", 20);
  const second = await new Redlock([client], patient).lock("b", 60_000);
  await assert.rejects(first.unlock(), Redlock.LockError);
  assert.equal(await client.get("b"), second.value);
});
