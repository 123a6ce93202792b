// Hands what users have sent to a run on to the Agents SDK.
import type { Approval } from '../core/lease.js';
import type { RunHandle } from '../core/run-handle.js';
import { steeredPrompts } from '../core/steering.js';
import { type Item, idOf } from './tool-calls.js';

/** The SDK's `RunState`. */
interface State<Interruption> {
  getInterruptions(): Interruption[];
  approve(interruption: Interruption): void;
  reject(interruption: Interruption, options?: { message?: string }): void;
}

/** Approves or rejects each of the state's interruptions that has an answer, and returns the state to go on with. */
export function withAnswers<Given extends State<{ rawItem: object }>>(
  state: Given,
  approvals: Approval[],
): Given {
  for (const interruption of state.getInterruptions()) {
    const { granted, comment } = approvals.find(({ id }) => id === idOf(interruption.rawItem as Item)) ?? {};
    if (granted === true) state.approve(interruption);
    else if (granted === false) state.reject(interruption, comment ? { message: comment } : {});
  }
  return state;
}

/** A `callModelInputFilter` that adds the run's steering to the input, as messages of the user. Make one for each call. */
export function steeringOf(run: Pick<RunHandle, 'takeSteering'>) {
  const steer = steeredPrompts(run);
  return <Input>({ modelData }: { modelData: { input: Input[]; instructions?: string } }) => ({
    ...modelData,
    input: steer(modelData.input),
  });
}
