// Types for operations.graphql. After changing it, run `npx graphql-codegen` in this folder.

import { createRequire } from 'node:module';
import type { CodegenConfig } from '@graphql-codegen/cli';

const require = createRequire(import.meta.url);

export default {
  schema: require.resolve('eventail/schema.graphql'),
  documents: ['operations.graphql'],
  importExtension: '.js',
  generates: {
    'generated/': {
      preset: 'client',
      presetConfig: { fragmentMasking: false },
      config: {
        scalars: require('eventail/scalars.json'),
        strictScalars: true,
        documentMode: 'string',
        enumsAsTypes: true,
        useTypeImports: true,
      },
    },
  },
} satisfies CodegenConfig;
