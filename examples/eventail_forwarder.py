"""Forwards a Python agent's events to Eventail, in the background. Copy this file: it needs only Python 3.9.

    from eventail_forwarder import Forwarder

    forwarder = Forwarder("http://127.0.0.1:4000", agent_name="coder")
    forwarder.attach(bus)                  # a Chimera EventBus
    forwarder.follow(event_system.events)  # a Bedrock Swarm event list
    forwarder.send({"type": "note", "text": "anything else"})
    with forwarder.run() as run:           # one run, for an agent that does not announce its start
        ...                                # run.cancelled is set when someone stops it
    forwarder.flush()

Run as a program, it publishes one small run.
"""

import asyncio
import atexit
import collections
import contextlib
import contextvars
import dataclasses
import enum
import http.client
import json
import logging
import multiprocessing.util
import os
import random
import re
import threading
import time
import traceback
import urllib.parse
import uuid
import weakref
from collections.abc import Mapping
from datetime import datetime

log = logging.getLogger("eventail")

BATCH_EVENTS = 1000
BATCH_BYTES = 512 * 1024
POLL_SECONDS = 0.1
RUN_ENDS = ("agent_end", "agent_complete", "cancellation")
DEPTH_CHANGES = {"run_start": 1, "agent_start": 1, "run_complete": -1, "agent_end": -1, "agent_complete": -1}
QUIET_SECONDS = 3600


def _plain(value):
    """What JSON has no form for."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return list(value)
    if isinstance(value, enum.Enum):
        return value.value
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _refusal(answer):
    """Why Eventail itself refused a request; None for any other answer."""
    try:
        error = answer["errors"][0]
        return error["extensions"]["code"] and error["message"]
    except (LookupError, TypeError):
        return None


@dataclasses.dataclass
class Run:
    """What `Forwarder.run` yields. Set `success` to False if the work failed without raising."""

    id: str
    success: bool = True
    cancelled: threading.Event = dataclasses.field(default_factory=threading.Event)  # set when it is asked to stop
    _last_agent_failed: bool = False  # and nothing followed, so it was no sub-agent whose caller went on


@dataclasses.dataclass
class _Held:
    """A run that this process has started and not ended."""

    depth: int = 0
    last_event: float = 0


class Forwarder:
    """Sends events in order, retries through outages, and logs each event that it gives up on.

    Events without a run get that of the `run()` block around them, else `run_id`, else a new run at each agent_start.
    After a fork, each process sends its own events.

    Open runs are held under a lease, so Eventail notices within 30 seconds if the process dies. `on_control(event)` is
    called, on a thread of the forwarder's, with each cancel_request, approval_response and steering_request for them.
    """

    def __init__(self, url=None, token=None, agent_name=None, thread_id=None, run_id=None,
                 buffer_bytes=64 * 1024 * 1024, on_control=None):
        self._url = urllib.parse.urlsplit(url or os.environ.get("EVENTAIL_URL", "http://127.0.0.1:4000"))
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError("The URL must be like http://127.0.0.1:4000.")
        defaults = {"agentName": agent_name, "threadId": thread_id, "runId": run_id}
        query = urllib.parse.urlencode({key: value for key, value in defaults.items() if value})
        # A project's path is matched first, since a project may be named "graphql".
        self._base = re.sub(r"(/p/[^/]+)?(/graphql)?/*$", r"\1", self._url.path)
        self._path = f"/events?{query}"
        self._headers = {}
        if token := (token or os.environ.get("EVENTAIL_TOKEN", "")).strip():
            self._headers["Authorization"] = f"Bearer {token}"
        self._run_id = run_id
        self._buffer_bytes = buffer_bytes
        self._on_control = on_control

        self._followed = []
        self._closed = False
        # Each thread and task has its own runs under way, so agents that share a bus stay apart.
        self._scope = contextvars.ContextVar("scope", default=None)
        self._open_runs = contextvars.ContextVar("open_runs", default=())
        self._clock_zero = time.time() - time.monotonic()
        self._pid = None
        self._start_in_this_process()
        _forwarders.add(self)
        atexit.register(self.close)
        self._close_with_worker()
        multiprocessing.util.register_after_fork(self, Forwarder._close_with_worker)

    def attach(self, bus):
        """Forwards all that a Chimera-style bus publishes. Returns the function that stops it."""
        return bus.subscribe("*", self.send)

    def follow(self, events):
        """Forwards what a Bedrock Swarm-style list holds, and all that is appended to it."""
        self._start_in_this_process()
        with self._changed:
            self._followed.append({"events": events, "count": 0, "last": None})

    @contextlib.contextmanager
    def run(self, message=None, run_id=None):
        """Makes one run of what this thread or task, and the tasks that it starts, publish within the block."""
        run = Run(run_id or str(uuid.uuid4()))
        outer = self._scope.get(), self._open_runs.get()
        self._scope.set(run)
        self._open_runs.set(())
        self._start_in_this_process()
        self._blocks[run.id] = run
        self.send({"type": "run_start", **({"message": message} if message else {})})
        end = {"type": "run_complete", "run_id": run.id}
        try:
            yield run
        except SystemExit as error:
            end.update({"error": f"The process exited: {error.code}"} if error.code else {"outcome": "cancelled"})
            run.success = not error.code
            raise
        except (Exception, KeyboardInterrupt, asyncio.CancelledError) as error:
            run.success = False
            end["error"] = traceback.format_exception_only(type(error), error)[-1].strip()
            raise
        finally:
            if run.cancelled.is_set():
                end["outcome"] = "cancelled"
            self._blocks.pop(run.id, None)
            self.send({**end, "success": bool(run.success) and not run._last_agent_failed})
            self._scope.set(outer[0])
            self._open_runs.set(outer[1])

    def send(self, event):
        """Queues a dict or an object with attributes. It never waits for the network, and never raises."""
        self._start_in_this_process()
        with self._changed:
            try:
                line = json.dumps(self._complete(event), default=_plain).encode()
            except Exception as error:
                return self._lose(1, f"It cannot be written as JSON: {error}")
            if self._closed:
                return self._lose(1, "The forwarder is closed.")
            if self._queued_bytes + len(line) > self._buffer_bytes:
                return self._lose(1, f"Unsent events may take {self._buffer_bytes} bytes (buffer_bytes).")
            self._queue.append(line)
            self._queued_bytes += len(line)
            self._changed.notify_all()

    def flush(self, timeout=None):
        """Waits for all events so far. False if time ran out, or if any was lost since the last flush."""
        self._start_in_this_process()
        deadline = None if timeout is None else time.monotonic() + timeout
        with self._changed:
            done = self._changed.wait_for(lambda: self._closed or self._sweep(), timeout)
            through = self._sent + len(self._queue)
            left = None if deadline is None else deadline - time.monotonic()
            done = done and self._changed.wait_for(lambda: self._closed or self._sent >= through, left)
            whole, self._lost_at_flush = self.lost == self._lost_at_flush, self.lost
            return done and whole

    def close(self, timeout=5):
        """Ends open `run()` blocks, gives unsent events some seconds, then logs how many are left. It also runs at exit."""
        atexit.unregister(self.close)
        self._finalizer.cancel()
        self._start_in_this_process()
        while self._blocks:
            self.send({"type": "run_complete", "run_id": self._blocks.popitem()[0], "outcome": "cancelled"})
        self.flush(timeout)
        with self._changed:
            left = len(self._queue) + sum(max(0, len(f["events"]) - f["count"]) for f in self._followed)
            if left and not self._closed:
                self._lose(left, "The forwarder was closed before the server confirmed them.")
            self._closed = True
            self._changed.notify_all()

    def _start_in_this_process(self):
        """A fork copies the queue and the lock, perhaps held, but not the thread. What came before is the parent's to send.

        The public methods call this too, since a server that forks in C, such as uWSGI, may run no hooks.
        """
        if self._pid == os.getpid():
            return
        self.lost = 0  # how many events were given up on
        self._lost_at_flush = 0
        self._queue = collections.deque()
        self._queued_bytes = 0
        self._sent = 0
        self._changed = threading.Condition()
        self._latest_run = str(uuid.uuid4())
        self._lease_id = str(uuid.uuid4())
        self._held = {}  # by run id
        self._blocks = {}  # the run() blocks under way, by run id
        self._is_renewing = False
        self._cursor = None
        for place in self._followed:
            events = place["events"]
            place.update(count=len(events), last=events[-1] if events else None)
        self._pid = os.getpid()
        threading.Thread(target=self._work, name="eventail", daemon=True).start()

    def _close_with_worker(self):
        """A worker of multiprocessing exits without calling atexit's functions, but calls these."""
        self._finalizer = multiprocessing.util.Finalize(None, self._close_in_worker, exitpriority=-100)

    def _close_in_worker(self):
        if multiprocessing.parent_process():
            self.close()

    def _complete(self, event):
        if dataclasses.is_dataclass(event):
            event = _plain(event)
        record = dict(event if isinstance(event, Mapping) else vars(event))
        record["id"] = record.get("id") or str(uuid.uuid4())
        record["timestamp"] = self._wall_time(record.get("timestamp"))
        if not (record.get("run_id") or record.get("runId")) and (self._scope.get() or not self._run_id):
            record["run_id"] = self._run_of(record)
        self._hold(record)
        return record

    def _hold(self, record):
        """Names the lease in a run's first start, and notes when the run is over."""
        run_id = record.get("run_id") or record.get("runId") or self._run_id
        change = DEPTH_CHANGES.get(record.get("type"), 0)
        if change > 0 and str(run_id) not in self._held:
            self._held[str(run_id)] = _Held()
            record["lease_id"] = self._lease_id
        held = self._held.get(str(run_id))
        if not held:
            return
        held.depth += change
        held.last_event = time.monotonic()
        if held.depth <= 0:
            del self._held[str(run_id)]
        elif not self._is_renewing:
            self._is_renewing = True
            threading.Thread(target=self._renew, name="eventail-lease", daemon=True).start()

    def _open_run_ids(self):
        """An agent that raised may never report its end, so outside a `run()` block a quiet hour lets go of its run."""
        with self._changed:
            since = time.monotonic() - QUIET_SECONDS
            self._held = {id: held for id, held in self._held.items() if held.last_event > since or id in self._blocks}
            ids = [] if self._closed else list({**self._held, **self._blocks})
            self._is_renewing = bool(ids)
            return ids

    def _renew(self):
        """Each request renews the lease, and is answered when there is news for a run, or after some seconds."""
        while runs := self._open_run_ids():
            body = json.dumps({"leaseId": self._lease_id, "runs": runs, "after": self._cursor}).encode()
            try:
                status, answer = self._request("/leases", body, "application/json", timeout=10)
            except (OSError, http.client.HTTPException):
                status, answer = 503, {}
            if "events" not in answer:
                time.sleep(60 if _refusal(answer) and status in (401, 403, 404) else 1)
                continue
            self._cursor = answer["cursor"]
            for event in answer["events"]:
                self._take_control(event)

    def _take_control(self, event):
        try:
            if self._on_control:
                self._on_control(event)
        except Exception:
            log.exception("on_control failed.")
        run = self._blocks.get(event["runId"])
        if run and event["type"] == "cancel_request":
            run.cancelled.set()

    def _run_of(self, record):
        """The agents of a `run()` block share its run. Any other agent, such as their delegate, begins one."""
        kind, scope, runs = record.get("type"), self._scope.get(), self._open_runs.get()
        if kind == "agent_start":
            begun = scope.id if scope and not runs else str(uuid.uuid4())
            runs = (*runs[-31:], begun)  # an agent that crashed never ends its run
        if runs or scope:
            self._latest_run = runs[-1] if runs else scope.id
        if scope and scope.id == self._latest_run:
            scope._last_agent_failed = kind == "cancellation" or (kind in RUN_ENDS and record.get("success") is False)
        self._open_runs.set(runs[:-1] if kind in RUN_ENDS else runs)
        return self._latest_run

    def _wall_time(self, stamp):
        """Only this process knows its time zone, and when its monotonic clock began."""
        if isinstance(stamp, (int, float)) and stamp < 1e9:
            zero = time.time() - time.monotonic()
            if abs(zero - self._clock_zero) > 1:  # the machine has slept; smaller changes would reorder events
                self._clock_zero = zero
            return self._clock_zero + stamp
        if isinstance(stamp, str):
            try:
                stamp = datetime.fromisoformat(stamp)
            except ValueError:
                return stamp  # the server reads more forms, and names what it cannot
            # When clocks go back, a local time occurs twice, and its text does not say which is meant.
            stamp = min(stamp, stamp.replace(fold=1), key=lambda each: abs(each.timestamp() - time.time()))
        if isinstance(stamp, datetime):
            return stamp.astimezone().isoformat()
        return time.time() if stamp is None else stamp

    def _sweep(self):
        """Queues what is new in the followed lists, while there is room. True if nothing is left."""
        for place in self._followed:
            events, count = place["events"], place["count"]
            if count and next(iter(events[count - 1:count]), None) is not place["last"]:
                place["count"] = 0  # the list was cleared or trimmed; the server knows repeats by their ids
            for event in events[place["count"]:]:
                if self._queued_bytes > self._buffer_bytes / 4:
                    return False
                self.send(event)
                place.update(count=place["count"] + 1, last=event)
        return True

    def _work(self):
        most, failures = BATCH_EVENTS, 0
        while batch := self._next_batch(most):
            try:
                status, answer = self._post(batch)
            except (OSError, http.client.HTTPException) as error:
                status, answer, reason = 503, {}, str(error)
            else:
                reason = _refusal(answer) or f"Status {status} is not an answer of Eventail's. Check the URL."
            # Any other answer is a proxy's, which may stand in for a server that is away. Its size limit lasts, though.
            is_final = "stored" in answer or _refusal(answer) or status == 413
            if status >= 500 or not is_final:
                if failures == 0:
                    log.warning("Events are waiting to be sent to Eventail: %s", reason)
                time.sleep(min(0.1 * 2 ** min(failures, 6), 5) * random.uniform(0.5, 1))
                failures += 1
                continue
            failures = 0
            if status in (400, 413) and len(batch) > 1:
                most = len(batch) // 2
                continue
            most = min(most * 2, BATCH_EVENTS)
            with self._changed:
                if "stored" in answer:
                    for error in answer["errors"]:
                        self._lose(1, error["reason"])
                else:
                    self._lose(len(batch), reason)
                for _ in batch:
                    self._queued_bytes -= len(self._queue.popleft())
                self._sent += len(batch)
                self._changed.notify_all()

    def _next_batch(self, most):
        """Waits for events. They stay in the queue until the server has answered for them."""
        with self._changed:
            while not self._closed:
                self._sweep()
                batch, size = [], 0
                for line in self._queue:
                    size += len(line)
                    if batch and (len(batch) == most or size > BATCH_BYTES):
                        break
                    batch.append(line)
                if batch:
                    return batch
                self._changed.wait(POLL_SECONDS)
            return None

    def _post(self, batch):
        return self._request(self._path, b"\n".join(batch), "application/x-ndjson", timeout=60)

    def _request(self, path, body, content_type, timeout):
        # Not urllib, which follows a redirect with a GET and takes the token along.
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        connection = kind(self._url.netloc, timeout=timeout)
        try:
            connection.request("POST", self._base + path, body, {**self._headers, "Content-Type": content_type})
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        try:
            return response.status, dict(json.loads(body))
        except (ValueError, TypeError):
            return response.status, {}

    def _lose(self, count, reason):
        self.lost += count
        log.error("%d event(s) did not reach Eventail. %s", count, reason)


def _after_fork():
    for forwarder in list(_forwarders):
        forwarder._start_in_this_process()


_forwarders = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

if __name__ == "__main__":
    forwarder = Forwarder(agent_name="calculator")
    forwarder.send({"type": "agent_start", "message": "What is 15 * 7?"})
    forwarder.send({"type": "tool_call", "tool_name": "multiply", "call_id": "1", "arguments": {"a": 15, "b": 7}})
    forwarder.send({"type": "tool_result", "call_id": "1", "output": str(15 * 7), "success": True})
    forwarder.send({"type": "agent_end", "steps": 1, "success": True})
    raise SystemExit(0 if forwarder.flush(timeout=30) else 1)
