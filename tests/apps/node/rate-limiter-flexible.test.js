import assert from "node:assert/strict";
import { test } from "node:test";
import { RateLimiterRedis, RateLimiterRes } from "rate-limiter-flexible";
import { ioredis, nodeRedis, times, waitUntil } from "./support.js";

test("two clients share one allowance exactly", async (t) => {
  const options = { points: 25, duration: 600 };
  const limiters = [
    new RateLimiterRedis({ ...options, storeClient: ioredis(t) }),
    new RateLimiterRedis({ ...options, storeClient: await nodeRedis(t), useRedisPackage: true }),
  ];
  const outcomes = await Promise.allSettled(times(100, (i) => limiters[i % 2].consume("user")));
  const refusals = outcomes.filter(({ status }) => status === "rejected");
  assert.equal(refusals.length, 75);
  for (const { reason } of refusals)
    assert.ok(reason instanceof RateLimiterRes && reason.msBeforeNext > 500_000, `${reason}`);
  assert.equal((await limiters[0].get("user")).consumedPoints, 100);
});

test("the allowance returns when the window ends", async (t) => {
  const limiter = new RateLimiterRedis({ storeClient: ioredis(t), points: 2, duration: 1 });
  await assert.rejects(limiter.consume("window", 3), RateLimiterRes);
  await waitUntil(async () => (await limiter.get("window")) === null);
  assert.equal((await limiter.consume("window")).remainingPoints, 1);
});

test("penalties, rewards and blocks", async (t) => {
  const limiter = new RateLimiterRedis({ storeClient: ioredis(t), points: 10, duration: 600 });
  await limiter.penalty("login", 7);
  assert.equal((await limiter.reward("login", 2)).remainingPoints, 5);
  await limiter.block("login", 6000);
  await assert.rejects(limiter.consume("login"), ({ msBeforeNext }) => msBeforeNext > 600_000);
  assert.equal(await limiter.delete("login"), true);
});
