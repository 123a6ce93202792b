import longHistory from './long-history.mjs';

export default () => longHistory(50_000_000);
