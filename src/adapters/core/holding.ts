import type { DeclaredRun } from './declared-run.js';
import { followStream } from './returned-stream.js';
import { safely } from './safely.js';

/** Runs `work`, and holds the run until its result, and a stream in that, have settled. Only the outermost `decides`. */
export function holding<Result>(run: DeclaredRun | undefined, decides: boolean, work: () => Result): Result {
  if (!run) return work();
  const release = run.holdForCaller();
  const fail = (error: unknown) => decides && safely(() => run.threw(error));
  const succeed = <Value>(value: Value): Value => {
    if (decides) run.returned(value);
    const followed = safely(() =>
      followStream(value, () => {
        const releaseStream = run.holdForCaller();
        return ({ gaveUp, failure }) => {
          if (failure) fail(failure.error);
          return releaseStream(gaveUp);
        };
      }),
    );
    return followed ?? value;
  };
  const settle = async (promise: Promise<unknown>) => {
    try {
      return succeed(await promise);
    } catch (error) {
      fail(error);
      throw error;
    } finally {
      await release();
    }
  };
  let isAsync = false;
  try {
    const result = work();
    // Not any object with `then`: some of LangChain's streams have one, and must be returned as they are.
    isAsync = result instanceof Promise || Object(result)[Symbol.toStringTag] === 'Promise';
    return isAsync ? (settle(result as Promise<unknown>) as Result) : succeed(result);
  } catch (error) {
    fail(error);
    throw error;
  } finally {
    if (!isAsync) void release();
  }
}
