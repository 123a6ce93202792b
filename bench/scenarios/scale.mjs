import { size } from '../harness/settings.mjs';
import { storeOf } from '../stores/stores.mjs';
import { analyses } from './scale/analyses.mjs';
import { lookups } from './scale/lookups.mjs';
import { startUp } from './scale/start-up.mjs';

export default async function scale() {
  const small = await storeOf(size(100_000, 20_000));
  const large = await storeOf(size(1_000_000, 40_000));
  // Start-up is set against a bare scan, which needs rows.
  const rows = await storeOf(large.events, { sealed: false });
  await startUp(rows, await storeOf(size(250_000, 20_000), { shortRuns: true }));
  await lookups(small, large);
  await analyses(large);
}
