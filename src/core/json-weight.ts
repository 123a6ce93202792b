import { REQUEST_WEIGHT } from './budget.js';
import { COMMA, JsonScanner, OPEN_ARRAY, OPEN_OBJECT } from './json-scanner.js';
import { type Limits, limitExceeded } from './limits.js';
import { paced } from './pacer.js';

/** About what the heap spends on a value beside its text, and more on an object or array, in a request's two copies. */
const VALUE_BYTES = 48;
const CONTAINER_BYTES = 128;
const SLICE_BYTES = 64 * 1024;

/**
 * What JSON or JSON Lines will take of the budget once it is parsed: `[{},{},…]` takes sixty times its length.
 * It refuses text that holds too much to be parsed at all.
 */
export function weighJson(text: Uint8Array, limits: Limits): number | Promise<number> {
  const scanner = new JsonScanner(text, true);
  let [values, containers] = [0, 0];
  function count(stop: number): void {
    for (let byte = scanner.next(stop); byte; byte = scanner.next(stop)) {
      if (byte === COMMA) values++;
      else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) containers++;
    }
  }
  function* weigh(): Generator<undefined, number> {
    for (; scanner.at < text.length; yield) count(Math.min(text.length, scanner.at + SLICE_BYTES));
    if (containers > limits.jsonContainers) {
      throw limitExceeded(limits, 'jsonContainers', 'The request holds too many objects and arrays');
    }
    if (values > limits.jsonValues)
      throw limitExceeded(limits, 'jsonValues', `The request holds ${values} values`);
    return text.length * REQUEST_WEIGHT + values * VALUE_BYTES + containers * CONTAINER_BYTES;
  }
  return paced(weigh());
}
