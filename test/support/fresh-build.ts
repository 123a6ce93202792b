import { build } from '../../scripts/build-steps.mjs';

/** Runs before any test of the `slow` project, so that none of them meets a stale dist/. */
export default function setup(project) {
  build();
  project.onTestsRerun(build);
}
