import { expect, test } from 'vitest';
import { read } from '../support.js';

test("Mastra's suspended workflow is paused, and its resource is the user", () => {
  const attributes = {
    'mastra.span.type': 'workflow_run',
    'mastra.workflow_run.status': 'suspended',
    'mastra.metadata.resourceId': 'u1',
    'mastra.metadata.runId': 'r',
  };
  const { outcome, labels } = read(attributes);
  expect([outcome, labels]).toEqual(['paused', { user: 'u1', resourceId: 'u1' }]);
});
