import type { Builder } from './builder.js';

/** Adds the list of projects. */
export function addProjects(builder: Builder): void {
  builder.queryField('projects', (t) =>
    t.stringList({
      description:
        'The projects on this server that the caller may read. Each is served below `/p/NAME`, and "default" at the top too. All other fields concern the project that the request goes to.',
      resolve: async (_, __, context, info) => context.list((await context.signal?.projects?.()) ?? [], info),
    }),
  );
}
