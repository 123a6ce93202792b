import { readFileSync } from 'node:fs';
import type { CodegenConfig } from '@graphql-codegen/cli';

const typedDocuments = (folder: string, ...shared: string[]) => ({
  documents: [`${folder}/**/*.graphql`, ...shared],
  preset: 'client',
  presetConfig: { fragmentMasking: false },
  config: {
    scalars: JSON.parse(readFileSync('schema/scalars.json', 'utf8')),
    strictScalars: true,
    // Documents as strings keep graphql's parser and printer out of browser bundles.
    documentMode: 'string',
    enumsAsTypes: true,
    useTypeImports: true,
  },
});

export default {
  schema: 'schema/schema.graphql',
  ignoreNoDocuments: true,
  importExtension: '.js',
  generates: {
    'schema/possible-types.json': { plugins: ['./scripts/possible-types.mjs'] },
    'src/cli/generated/': typedDocuments('src/cli', 'src/trace/fragments.graphql'),
    'src/client/generated/': typedDocuments('src/client'),
    'src/mcp/generated/': typedDocuments('src/mcp', 'src/trace/fragments.graphql'),
    'src/trace/generated/': typedDocuments('src/trace'),
    'src/viewer/generated/': typedDocuments('src/viewer'),
  },
} satisfies CodegenConfig;
