import { REQUEST_WEIGHT } from './budget.js';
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
  let [at, values, containers, inString] = [0, 0, 0, false];
  function count(end: number): void {
    // The loop works on local copies, which are faster than the closure's variables.
    let [index, quoted] = [at, inString];
    for (; index < end; index++) {
      const byte = text[index];
      if (byte === 0x22) quoted = !quoted;
      else if (byte === 0x0a) quoted = false;
      else if (quoted) index += byte === 0x5c ? 1 : 0;
      else if (byte === 0x2c) values++;
      else if (byte === 0x5b || byte === 0x7b) containers++;
    }
    [at, inString] = [index, quoted];
  }
  function* weigh(): Generator<undefined, number> {
    for (; at < text.length; yield) count(Math.min(text.length, at + SLICE_BYTES));
    if (containers > limits.jsonContainers) {
      throw limitExceeded(limits, 'jsonContainers', 'The request holds too many objects and arrays');
    }
    if (values > limits.jsonValues)
      throw limitExceeded(limits, 'jsonValues', `The request holds ${values} values`);
    return text.length * REQUEST_WEIGHT + values * VALUE_BYTES + containers * CONTAINER_BYTES;
  }
  return paced(weigh());
}
