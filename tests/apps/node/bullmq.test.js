import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";
import { address as connection, times, waitUntil } from "./support.js";

function closedAfter(t, part) {
  t.after(() => part.close());
  return part;
}

const openQueue = (t, name) => closedAfter(t, new Queue(name, { connection }));
const startWorker = (t, name, run, options = {}) =>
  closedAfter(t, new Worker(name, run, { connection, ...options }));
const completion = (queue, count) =>
  waitUntil(async () => (await queue.getCompletedCount()) >= count);

test("several workers run each job once, and events carry the results", async (t) => {
  const queue = openQueue(t, "bulk");
  const events = closedAfter(t, new QueueEvents("bulk", { connection, lastEventId: "0" }));
  const results = [];
  events.on("completed", ({ returnvalue }) => results.push(returnvalue));
  times(2, () => startWorker(t, "bulk", async ({ data }) => data.n * 2, { concurrency: 5 }));
  await queue.addBulk(times(200, (n) => ({ name: "double", data: { n } })));
  await waitUntil(() => results.length >= 200);
  assert.deepEqual(results.sort((a, b) => a - b), times(200, (n) => n * 2));
  await waitUntil(async () => (await queue.getWorkersCount()) === 2);

  assert.equal((await queue.clean(0, 50, "completed")).length, 50);
  await queue.obliterate();
  assert.equal(await queue.getJobCountByTypes("completed", "waiting"), 0);
});

test("priorities, delays and deduplication decide the order", async (t) => {
  const queue = openQueue(t, "order");
  await queue.pause();
  await queue.add("low", {}, { priority: 9 });
  await queue.add("high", {}, { priority: 1, deduplication: { id: "once" } });
  await queue.add("repeat", {}, { deduplication: { id: "once" } });
  const far = await queue.add("far", {}, { delay: 600_000 });
  const order = [];
  startWorker(t, "order", async ({ name }) => order.push(name));
  await queue.resume();
  await completion(queue, 2);
  await far.changeDelay(100);
  await completion(queue, 3);
  assert.deepEqual(order, ["high", "low", "far"]);
  const { timestamp, processedOn } = await queue.getJob(far.id);
  assert.ok(processedOn >= timestamp + 100);
});

test("a failing job backs off, keeps its log and can be retried", async (t) => {
  const queue = openQueue(t, "retry");
  startWorker(t, "retry", async (job) => {
    await job.log(`attempt ${job.attemptsMade}`);
    await job.updateProgress({ done: job.attemptsMade });
    if (job.attemptsMade < 3) throw new Error("not yet");
  });
  const { id } = await queue.add("flaky", {}, { attempts: 3, backoff: { type: "fixed", delay: 20 } });
  await waitUntil(() => queue.getFailedCount());
  const job = await queue.getJob(id);
  assert.deepEqual([job.failedReason, job.attemptsMade, job.progress], ["not yet", 3, { done: 2 }]);
  await job.retry();
  await completion(queue, 1);
  assert.deepEqual((await queue.getJobLogs(id)).logs, times(4, (n) => `attempt ${n}`));
});

test("a parent waits for its children's values", async (t) => {
  const queue = openQueue(t, "flow");
  startWorker(t, "flow", async (job) =>
    Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data.n),
  );
  const node = (n, children) => ({ name: "sum", queueName: "flow", data: { n }, children });
  const flows = closedAfter(t, new FlowProducer({ connection }));
  const { job } = await flows.add(node(1, [node(10), node(100, [node(1000)])]));
  await completion(queue, 4);
  assert.equal((await queue.getJob(job.id)).returnvalue, 1111);
});

test("a dead worker's job moves on when its lock expires", async (t) => {
  const queue = openQueue(t, "stall");
  const { id } = await queue.add("orphan", {});
  const dead = new Worker("stall", null, { connection, lockDuration: 100 });
  assert.equal((await dead.getNextJob("token")).id, id);
  await dead.close();
  const heir = startWorker(t, "stall", async () => "rescued", { stalledInterval: 50 });
  const [[stalled], [, result]] = await Promise.all([once(heir, "stalled"), once(heir, "completed")]);
  assert.deepEqual([stalled, result], [id, "rescued"]);
});

test("a scheduler repeats a job, and a limiter holds jobs back", async (t) => {
  const queue = openQueue(t, "repeat");
  startWorker(t, "repeat", async () => {}, { limiter: { max: 3, duration: 600_000 } });
  await queue.upsertJobScheduler("tick", { every: 50 });
  await completion(queue, 3);
  assert.ok((await queue.getRateLimitTtl(3)) > 500_000);
  assert.equal(await queue.removeJobScheduler("tick"), true);
  assert.equal(await queue.getCompletedCount(), 3);
});
