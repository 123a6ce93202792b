// Makes the page's types, and the list of its operations that the server accepts.

import { createRequire } from 'node:module';
import type { CodegenConfig } from '@graphql-codegen/cli';
import { addTypenameSelectionDocumentTransform } from '@graphql-codegen/client-preset';

export default {
  schema: 'schema.graphql',
  documents: ['web/*.graphql'],
  importExtension: '.js',
  generates: {
    'generated/': {
      preset: 'client',
      presetConfig: { fragmentMasking: false, persistedDocuments: true },
      // Apollo Client expects `__typename` everywhere, and cannot add it to a document that it does not send.
      documentTransforms: [addTypenameSelectionDocumentTransform],
      config: {
        scalars: createRequire(import.meta.url)('eventail/scalars.json'),
        strictScalars: true,
        enumsAsTypes: true,
        useTypeImports: true,
      },
    },
  },
} satisfies CodegenConfig;
