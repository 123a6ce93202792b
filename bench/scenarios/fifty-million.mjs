import { size } from '../harness/settings.mjs';
import longHistory from './long-history.mjs';

export default () => longHistory([size(50_000_000, 400_000)]);
