// CopilotKit is an optional peer with hundreds of dependencies, so the one function that is used is declared here.
declare module '@copilotkit/runtime/v2' {
  /** Appends to a run's events those that close what is open and end the run, and returns them. None if it has ended. */
  export function finalizeRunEvents(
    events: { type: string }[],
    options: { stopRequested: boolean; interruptionMessage?: string | undefined; protocolVersion?: unknown },
  ): { type: string }[];
}
