import { expect, test } from 'vitest';
import { json, read } from '../support.js';

test("MLflow's values are all JSON text", () => {
  const span = (fields) =>
    read(Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, json(value)])));
  const model = span({
    'mlflow.spanType': 'LLM',
    'mlflow.llm.model': 'gpt-4o',
    'session.id': 't1',
    'mlflow.spanOutputs': null,
    'mlflow.llm.cost': { total_cost: 0.5 },
  });
  expect(model).toMatchObject({ name: 'gpt-4o', thread: 't1', answer: null, usage: { cost: 0.5 } });
  expect(span({ 'mlflow.spanType': 'TOOL', 'mlflow.spanOutputs': 42 }).result).toBe(42);
});
