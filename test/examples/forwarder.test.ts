import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { range, startRelay } from '../client/support.js';
import { becomes, controlOf, limits, runOf, typesOf } from '../control/support.js';
import { ROOT } from '../package/support.js';
import { publish, query } from '../support/clients.js';
import { fixture, startServer } from '../support/servers.js';

const NO_PYTHON = spawnSync('python3', ['--version']).status !== 0 && !process.env.EVENTAIL_TEST_ALL;
if (NO_PYTHON) console.warn('Skipping the Python forwarder: python3 is not on PATH.');

const PRELUDE = `
import asyncio, dataclasses, json, multiprocessing, os, sys, threading, time
from eventail_forwarder import Forwarder

class Bus:
    def subscribe(self, pattern, handler):
        assert pattern == "*"
        self.publish = handler

def event(type, **fields):
    fields = {"type": type, "timestamp": time.monotonic(), "metadata": {}, **fields}
    return dataclasses.make_dataclass("Event", fields)(**fields)
`;

function python(url, args, env = {}) {
  const running = promisify(execFile)('python3', ['-B', ...args], {
    cwd: join(ROOT, 'examples'),
    env: { ...process.env, EVENTAIL_URL: url, ...env },
  });
  onTestFinished(() => void running.child.kill());
  return running;
}

const script = (url, code, env = {}) => python(url, ['-c', PRELUDE + code], env);

async function stored(url, fields) {
  return (await query(url, `{ events(first: 1000) { nodes { ${fields} } } }`)).events.nodes;
}

describe.skipIf(NO_PYTHON)('the Python forwarder', () => {
  it('publishes a run as a program, with a token', async () => {
    const token = 'a-token-of-some-length';
    const { url } = await startServer({ token });
    await expect(python(url, ['eventail_forwarder.py'])).rejects.toThrow(/needs a token/);
    await python(url, ['eventail_forwarder.py'], { EVENTAIL_TOKEN: token });
    const document = '{ runs { nodes { status agentNames eventCount } } }';
    expect((await query(url, document, {}, { authorization: `Bearer ${token}` })).runs.nodes).toEqual([
      { status: 'SUCCEEDED', agentNames: ['calculator'], eventCount: 4 },
    ]);
  });

  it('holds quiet runs for as long as the process lives, and no longer', async () => {
    // Unlike a holder in this process, Python can be kept from the CPU while the server is not.
    const { url } = await startServer({ limits: { leaseMs: 4 * limits.leaseMs } });
    const running = script(
      url,
      `
forwarder = Forwarder()
forwarder.send({"type": "agent_start", "run_id": "bare", "details": {"message": "Hi"}})
with forwarder.run(run_id="block"):
    time.sleep(600)
`,
    );
    await becomes(url, 'block', 'RUNNING');
    await publish(url, [{ type: 'run_start', runId: 'witness', details: { lease_id: 'nobody' } }]);
    await becomes(url, 'witness', 'ABANDONED');
    expect([await typesOf(url, 'bare'), await typesOf(url, 'block')]).toEqual([
      ['agent_start'],
      ['run_start'],
    ]);
    running.child.kill('SIGKILL');
    await expect(running).rejects.toThrow();
    await becomes(url, 'bare', 'ABANDONED');
    await becomes(url, 'block', 'ABANDONED');
  });

  it('hears steering and a stop, and ends its open runs at exit', async () => {
    const { url } = await startServer();
    const running = script(
      url,
      `
forwarder = Forwarder(on_control=lambda event: print(event["type"], event["details"].get("content"), flush=True))
entered = threading.Event()
def background():
    with forwarder.run(run_id="daemon"):
        entered.set()
        time.sleep(600)
threading.Thread(target=background, daemon=True).start()
entered.wait()
with forwarder.run(run_id="stopped") as run:
    run.cancelled.wait()
with forwarder.run(run_id="exits"):
    sys.exit(3)
`,
    );
    const exited = running.catch((error) => error);
    await becomes(url, 'stopped', 'RUNNING');
    await controlOf(url).steer('stopped', 'Hurry.');
    await controlOf(url).cancel('stopped');
    expect(await exited).toMatchObject({ code: 3, stdout: 'steering_request Hurry.\ncancel_request None\n' });
    const ends = await Promise.all(
      ['stopped', 'daemon', 'exits'].map((id) => runOf(url, id, 'status error')),
    );
    expect(ends).toEqual([
      { status: 'CANCELLED', error: null },
      { status: 'CANCELLED', error: null },
      { status: 'FAILED', error: 'The process exited: 3' },
    ]);
  });

  it("gives a bus's events ids, runs and wall times, and sends the rest at exit", async () => {
    const { url } = await startServer();
    const before = Date.now();
    await script(
      url,
      `
bus = Bus()
Forwarder(agent_name="coder").attach(bus)
bus.publish(event("agent_start", who="outer", timestamp=time.monotonic() - 2))
def other():
    bus.publish(event("agent_start", who="thread"))
thread = threading.Thread(target=other); thread.start(); thread.join()
bus.publish(event("agent_start", who="inner"))
bus.publish(event("agent_end", who="inner", success=False))
bus.publish(event("note", who="outer", odd=[float("nan"), 2**60, {1}, "\\ud83e", event("x", timestamp=1)]))
bus.publish(event("agent_end", who="outer", success=True))`,
    );
    const { runs } = await query(
      url,
      '{ runs { nodes { status agentNames startedAt durationMs events { nodes { details } } } } }',
    );
    const owners = runs.nodes.map((run) => [run.status, ...run.events.nodes.map((each) => each.details.who)]);
    expect(owners).toEqual([
      ['FAILED', 'inner', 'inner'],
      ['RUNNING', 'thread'],
      ['SUCCEEDED', 'outer', 'outer', 'outer'],
    ]);
    const outer = runs.nodes[2];
    expect(outer.agentNames).toEqual(['coder']);
    expect(outer.durationMs).toBeGreaterThanOrEqual(2000);
    expect(Date.parse(outer.startedAt)).toBeGreaterThanOrEqual(before - 2001);
    expect(Date.parse(outer.startedAt)).toBeLessThan(Date.now() - 2000);
    expect(outer.events.nodes[1].details.odd).toEqual([
      ...['NaN', '1152921504606846976', [1], '\ud83e'],
      { type: 'x', timestamp: 1, metadata: {} },
    ]);
  });

  it("follows a list that grows and is cleared, in the producer's time zone", async () => {
    const { url } = await startServer();
    const { stdout } = await script(
      url,
      `
recorded = [json.loads(line) for line in open(os.environ["EVENTS"])]
events = recorded[:3]
forwarder = Forwarder(buffer_bytes=4000)
forwarder.follow(events)
assert forwarder.flush()
events.clear()
events.extend(recorded[3:])
assert forwarder.flush()
print(json.dumps([{"id": each["id"], "runId": each["run_id"]} for each in recorded]))`,
      { EVENTS: fixture('bedrock/events.jsonl'), TZ: 'JST-9' },
    );
    expect(await stored(url, 'id runId')).toEqual(JSON.parse(stdout));
    expect((await stored(url, 'timestamp'))[0].timestamp).toBe('2026-12-30T21:25:25.046585Z');
  });

  it('retries without doubling, and splits what the server finds too large', async () => {
    const { url } = await startServer({ limits: { batchEvents: 40 } });
    const relay = await startRelay(url);
    relay.losesAnswers = true;
    const running = script(
      relay.url,
      `
forwarder = Forwarder()
forwarder.send({"type": "note", "n": "e0"})
sys.stdin.readline()
for n in range(1, 200):
    forwarder.send({"type": "note", "n": f"e{n}"})
assert forwarder.flush()`,
    );
    await expect.poll(() => relay.bytesDown).toBeGreaterThan(0);
    relay.losesAnswers = false;
    running.child.stdin.end('\n');
    expect((await running).stderr).toMatch(/waiting to be sent/);
    expect((await stored(url, 'details')).map((each) => each.details.n)).toEqual(range(200));
  });

  it("takes a proxy's answer for an outage", async () => {
    const { url } = await startServer();
    const refusals = [
      [404, 'No such app'],
      [401, '{"errors": [{"message": "Sign in"}]}'],
      [403, '{"errors": "Blocked"}'],
      [200, '<html>'],
    ];
    const proxy = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      const [status, text] = refusals.shift() ?? [];
      if (status) response.writeHead(status).end(text);
      else response.end(await (await fetch(url + request.url, { method: 'POST', body })).text());
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => proxy.close().closeAllConnections());
    await script(
      `http://127.0.0.1:${proxy.address().port}`,
      `
forwarder = Forwarder()
forwarder.send({"type": "note"})
assert forwarder.flush()`,
    );
    expect([refusals, await stored(url, 'type')]).toEqual([[], [{ type: 'note' }]]);
  });

  it('reads a local time that occurs twice as the one that is now', async () => {
    const { url } = await startServer();
    await script(
      url,
      `
forwarder = Forwarder()
for now in [1792888200, 1792891800]:
    time.time = lambda: now
    forwarder.send({"type": "note", "timestamp": "2026-10-25T02:30:00"})
assert forwarder.flush()`,
      { TZ: 'CET-1CEST,M3.5.0,M10.5.0/3' },
    );
    expect(await stored(url, 'timestamp')).toEqual([
      { timestamp: '2026-10-25T00:30:00.000000Z' },
      { timestamp: '2026-10-25T01:30:00.000000Z' },
    ]);
  });

  it('after a fork, each process sends its own events, once', async () => {
    const { url } = await startServer();
    const { stdout, stderr } = await script(
      url,
      `
post = Forwarder._post
gate = threading.Event()
parent = os.getpid()
def counted(self, batch):
    if os.getpid() == parent:
        gate.wait()
    os.write(1, b"." * len(batch))
    return post(self, batch)
Forwarder._post = counted

forwarder, followed = Forwarder(), []
forwarder.follow(followed)
def work(who):
    forwarder.send({"type": "note", "who": who})
    followed.append({"type": "listed", "who": who})

work("before")
for who in ["worker 1", "worker 2"]:
    if os.fork() == 0:
        work(who)
        sys.exit()
    assert os.wait()[1] == 0
for target in [lambda: work("process"), lambda: Forwarder().send({"type": "note", "who": "own"})]:
    process = multiprocessing.get_context("fork").Process(target=target)
    process.start(); process.join()
work("after")
gate.set()`,
      { PYTHONWARNINGS: 'ignore::DeprecationWarning' },
    );
    const events = await stored(url, 'type runId details');
    const everyone = ['after', 'before', 'process', 'worker 1', 'worker 2'];
    expect(events.map(({ type, details }) => `${type} ${details.who}`).sort()).toEqual(
      [...everyone.flatMap((who) => [`listed ${who}`, `note ${who}`]), 'note own'].sort(),
    );
    expect([stdout, stderr]).toEqual(['.'.repeat(11), '']);
    expect(new Set(events.map(({ runId }) => runId)).size).toBe(5);
  });

  it('makes a run of each run() block, for agents that do not announce their start', async () => {
    const { url } = await startServer();
    await script(
      url,
      `
bus, forwarder = Bus(), Forwarder()
forwarder.attach(bus)

# Like Chimera's async_iter_steps: tools run as tasks, and nothing marks the start or the end.
async def steps(who):
    async def tool():
        bus.publish(event("tool_call", who=who, call_id="1"))
        await asyncio.sleep(0)
        bus.publish(event("tool_result", who=who, call_id="1", success=True))
    await asyncio.gather(tool())
    bus.publish(event("step", who=who))
    yield

async def agent(who):
    with forwarder.run(who):
        async for _ in steps(who):
            if who == "b":
                raise ValueError("no")

async def main():
    await asyncio.gather(agent("a"), agent("b"), return_exceptions=True)
asyncio.run(main())

with forwarder.run("c"):
    bus.publish(event("agent_start", who="c"))
    bus.publish(event("agent_start", who="d", message="d"))
    bus.publish(event("agent_end", who="d", success=True))
    bus.publish(event("agent_end", who="c", success=False))

with forwarder.run("e"):
    bus.publish(event("agent_start", who="s"))
    bus.publish(event("agent_end", who="s", success=False))
    bus.publish(event("step", who="e"))`,
    );
    const { runs } = await query(
      url,
      '{ runs { nodes { title status error events { nodes { details } } } } }',
    );
    const whose = (run) => run.events.nodes.map(({ details }) => details.who ?? '-').join('');
    expect(runs.nodes.map((run) => [run.title, run.status, whose(run)]).sort()).toEqual([
      ['a', 'SUCCEEDED', '-aaa-'],
      ['b', 'FAILED', '-bbb-'],
      ['c', 'FAILED', '-cc-'],
      ['d', 'SUCCEEDED', 'dd'],
      ['e', 'SUCCEEDED', '-sse-'],
    ]);
    expect(runs.nodes.find(({ title }) => title === 'b').error).toBe('ValueError: no');
  });

  it('logs each bad event, and loses no other', async () => {
    const { url } = await startServer({ limits: { requestBytes: 100_000, eventBytes: 50_000 } });
    const { stdout, stderr } = await script(
      url,
      `
forwarder = Forwarder()
loop = {"type": "note"}; loop["self"] = loop
bad = [loop, 7, {"type": "model_response", "input_tokens": "lots"}, {"type": "note", "text": "x" * 20_000_000}]
for each in [{"type": "first"}, *bad, {"type": "last"}]:
    forwarder.send(each)
print(forwarder.flush(), forwarder.lost, forwarder.flush())`,
    );
    expect(stdout.trim()).toBe('False 4 True');
    expect(stderr).toMatch(/Circular.*input_tokens.*requestBytes/s);
    expect(await stored(url, 'type')).toEqual([{ type: 'first' }, { type: 'last' }]);
  });

  it('reports what a full buffer refuses and what is unsent at the end', async () => {
    const relay = await startRelay((await startServer()).url);
    relay.cut();
    const { stdout, stderr } = await script(
      relay.url,
      `
forwarder = Forwarder(buffer_bytes=1000)
for n in range(20):
    forwarder.send({"type": "note"})
forwarder.close(timeout=0.1)
print(forwarder.lost)`,
    );
    expect(stdout.trim()).toBe('20');
    expect(stderr).toMatch(/buffer_bytes.*was closed before/s);
  });
});
