import { size } from '../harness/settings.mjs';
import { storeOf } from '../stores/stores.mjs';
import { analyses } from './scale/analyses.mjs';
import { lookups } from './scale/lookups.mjs';
import { memory } from './scale/memory.mjs';

export default async function scale() {
  const small = await storeOf(size(100_000, 20_000));
  const large = await storeOf(size(1_000_000, 40_000));
  const open = size(90_000, 20_000);
  await memory({
    'of 28 events on average': await storeOf(open),
    'of 4 events': await storeOf(open, { shortRuns: true }),
  });
  await lookups(small, large);
  await analyses(large);
}
