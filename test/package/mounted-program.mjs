// A user's app: Eventail under a path of the framework that the first argument names, with Yoga's plugins.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { useOnResolve } from '@envelop/on-resolve';
import { useAPQ } from '@graphql-yoga/plugin-apq';
import { usePersistedOperations } from '@graphql-yoga/plugin-persisted-operations';
import { createEventail } from 'eventail';
import express from 'express';
import Fastify from 'fastify';
import { GraphQLError } from 'graphql';
import { useLogger } from 'graphql-yoga';

const OPERATIONS = { count: '{ events { totalCount } }', erase: 'mutation { deleteRun(id: "r") }' };

const refuseForbidden = {
  onValidate({ addValidationRule }) {
    addValidationRule((validation) => ({
      OperationDefinition({ name }) {
        if (name?.value === 'Forbidden') validation.reportError(new GraphQLError('Not that one.'));
      },
    }));
  },
};

const eventail = await createEventail({
  basePath: '/eventail',
  store: 'memory',
  token: 'secret',
  plugins: [
    useAPQ(),
    usePersistedOperations({
      allowArbitraryOperations: true,
      extractPersistedOperationId: ({ extensions }) => extensions?.operation ?? null,
      getPersistedOperation: (key) => OPERATIONS[key],
    }),
    useLogger({ logFn: (name) => console.log(name) }),
    useOnResolve(({ info }) => console.log(`resolved ${info.parentType}.${info.fieldName}`)),
    refuseForbidden,
  ],
});

const HOSTS = {
  'node:http': () => createServer(eventail.handleRequest),
  Express: () => createServer(express().use(eventail.handleRequest)),
  async Fastify() {
    const app = Fastify();
    app.addHook('onRequest', (request, reply, done) => eventail.handleRequest(request.raw, reply.raw, done));
    await app.ready();
    return app.server;
  },
};

const http = (await HOSTS[process.argv[2]]()).on('upgrade', eventail.handleUpgrade);
await once(http.listen(0, '127.0.0.1'), 'listening');
console.log(`ready at http://127.0.0.1:${http.address().port}/eventail`);
