import { build } from './build-steps.mjs';

try {
  build();
} catch (error) {
  // A tool that failed has printed why.
  if (!error.status) throw error;
  process.exit(error.status);
}
