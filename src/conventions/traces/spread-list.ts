import { type JsonObject, type JsonValue, setKey } from '../../core/json.js';
import { listOf } from '../values.js';

const MOST_STEPS = 12;

/** Where a key leads within a list: through the objects of `steps` to the field `last`. */
interface Path {
  prefix: string;
  steps: string[];
  last: string;
}

/** Every prompt of a library has the same keys, so each is split once. */
const paths = new Map<string, Path>();
const [REMEMBERED_KEYS, KEY_LENGTH] = [8192, 128];

/** Undefined for a key that does not go on with a number after the prefix. */
function pathOf(key: string, prefix: string): Path | undefined {
  const known = paths.get(key);
  if (known) return known.prefix === prefix ? known : splitKey(key, prefix);
  const path = splitKey(key, prefix);
  if (paths.size >= REMEMBERED_KEYS) paths.clear();
  if (path && key.length <= KEY_LENGTH) paths.set(key, path);
  return path;
}

function splitKey(key: string, prefix: string): Path | undefined {
  if (!key.startsWith(prefix)) return undefined;
  const rest = key.slice(prefix.length);
  if (!/^\d+\./.test(rest)) return undefined;
  const steps = rest.split('.', MOST_STEPS);
  const last = steps.pop() as string;
  return { prefix, steps, last };
}

function own(object: JsonObject, key: string): JsonValue {
  return Object.hasOwn(object, key) ? (object[key] as JsonValue) : null;
}

/** Turns the objects in `made` whose keys are all numbers into lists, in the order of those numbers. */
function withLists(object: JsonObject, made: Set<JsonValue>): JsonValue {
  let isList = true;
  for (const key of Object.keys(object)) {
    const inner = object[key] as JsonValue;
    if (typeof inner === 'object' && made.has(inner))
      setKey(object, key, withLists(inner as JsonObject, made));
    isList &&= /^\d+$/.test(key);
  }
  return isList ? Object.values(object) : object;
}

/** The list that is spread over the attributes with this prefix: `a.0.role` is the role of the first item of `a.`. */
export function spreadList(attributes: JsonObject, keys: readonly string[], prefix: string): JsonValue[] {
  const first = keys.findIndex((key) => key.startsWith(prefix));
  if (first < 0) return [];
  const root: JsonObject = {};
  // An attribute's own value may be an object too, and must not be changed.
  const made = new Set<JsonValue>();
  for (const key of keys.slice(first)) {
    const path = pathOf(key, prefix);
    if (!path) continue;
    let holder = root;
    for (const step of path.steps) {
      let inner = own(holder, step);
      if (inner === null || !made.has(inner)) {
        inner = {};
        made.add(inner);
        setKey(holder, step, inner);
      }
      holder = inner as JsonObject;
    }
    if (own(holder, path.last) === null) setKey(holder, path.last, attributes[key] as JsonValue);
  }
  return listOf(withLists(root, made));
}
