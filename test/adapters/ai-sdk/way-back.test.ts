import { expect, test } from 'vitest';
import { withAnswers } from '../../../src/adapters/ai-sdk/way-back.js';

const asking = (id, more = {}) => [
  { type: 'tool-call', toolCallId: `call-${id}`, toolName: 'pay', input: {}, ...more },
  { type: 'tool-approval-request', approvalId: id, toolCallId: `call-${id}` },
];
const response = (approvalId, approved, more = {}) => ({
  type: 'tool-approval-response',
  approvalId,
  approved,
  ...more,
});
const result = (id) => ({ type: 'tool-result', toolCallId: `call-${id}` });

test("a stored denial replaces a browser's approval, and the results of other tools stay", () => {
  const asked = { role: 'assistant', content: asking('a') };
  const messages = [asked, { role: 'tool', content: [result('other'), response('a', true)] }];
  expect(withAnswers(messages, [{ id: 'a', granted: false, comment: 'Too dear' }])).toEqual([
    asked,
    { role: 'tool', content: [result('other'), response('a', false, { reason: 'Too dear' })] },
  ]);
});

test("an approval that is not the SDK's, has no answer, or whose tool has run is left out", () => {
  const messages = [
    { role: 'assistant', content: asking('ran') },
    { role: 'tool', content: [response('ran', true), result('ran')] },
    { role: 'assistant', content: [...asking('waits'), ...asking('hosted', { providerExecuted: true })] },
  ];
  const approvals = ['ran', 'own', 'hosted'].map((id) => ({ id, granted: true }));
  expect(withAnswers(messages, [...approvals, { id: 'waits', granted: null }])).toEqual([
    ...messages,
    { role: 'tool', content: [response('hosted', true, { providerExecuted: true })] },
  ]);
});
