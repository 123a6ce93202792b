import { REQUEST_WEIGHT } from './budget.js';
import { COMMA, JsonScanner, OPEN_ARRAY, OPEN_OBJECT } from './json-scanner.js';
import { type Limits, limitExceeded } from './limits.js';
import { paced } from './pacer.js';

/** About what the heap spends on a value beside its text, and more on an object or array, in a request's two copies. */
const VALUE_BYTES = 48;
const CONTAINER_BYTES = 128;
const SLICE_BYTES = 64 * 1024;

interface Counts {
  values: number;
  containers: number;
}

function count(scanner: JsonScanner, stop: number, counts: Counts): void {
  for (let byte = scanner.next(stop); byte; byte = scanner.next(stop)) {
    if (byte === COMMA) counts.values++;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) counts.containers++;
  }
}

// Every request runs this. Inside `weighJson` it would get a new prototype at each call, which costs more than its work.
function* weigh(text: Uint8Array, limits: Limits): Generator<undefined, number> {
  const scanner = new JsonScanner(text, true);
  const counts = { values: 0, containers: 0 };
  for (; scanner.at < text.length; yield)
    count(scanner, Math.min(text.length, scanner.at + SLICE_BYTES), counts);
  const { values, containers } = counts;
  if (containers > limits.jsonContainers) {
    throw limitExceeded(limits, 'jsonContainers', 'The request holds too many objects and arrays');
  }
  if (values > limits.jsonValues)
    throw limitExceeded(limits, 'jsonValues', `The request holds ${values} values`);
  return text.length * REQUEST_WEIGHT + values * VALUE_BYTES + containers * CONTAINER_BYTES;
}

/**
 * What JSON or JSON Lines will take of the budget once it is parsed: `[{},{},…]` takes sixty times its length.
 * It refuses text that holds too much to be parsed at all.
 */
export function weighJson(text: Uint8Array, limits: Limits): number | Promise<number> {
  return paced(weigh(text, limits));
}
