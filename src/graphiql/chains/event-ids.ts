import {
  type DocumentNode,
  type GraphQLSchema,
  Kind,
  type SelectionSetNode,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from 'graphql';

export interface EventIdInText {
  id: string;
  start: number;
  end: number;
}

/** A key and its string value, in indented JSON. */
const PAIR = /("\w+": )("[^"\\]*(?:\\.[^"\\]*)*")/g;

/** The ids of events in `data`, each as it is printed with its key: `"id": "42"`. */
function idPairs(data: unknown, document: DocumentNode, schema: GraphQLSchema): Set<string> {
  const idFields = new Set<unknown>();
  const fragments = new Map<string, SelectionSetNode>();
  const types = new TypeInfo(schema);
  visit(
    document,
    visitWithTypeInfo(types, {
      FragmentDefinition: ({ name, selectionSet }) => void fragments.set(name.value, selectionSet),
      Field(node) {
        const field = `${types.getParentType()}.${node.name.value}`;
        if (field === 'Event.id' || field === 'Event.parentEventId') idFields.add(node);
      },
    }),
  );

  const pairs = new Set<string>();
  function walk(selectionSet: SelectionSetNode, value: unknown): void {
    if (Array.isArray(value)) for (const item of value) walk(selectionSet, item);
    if (!value || typeof value !== 'object' || Array.isArray(value)) return;
    const sets = new Set<SelectionSetNode | undefined>([selectionSet]);
    for (const set of sets) {
      for (const node of set?.selections ?? []) {
        if (node.kind === Kind.FRAGMENT_SPREAD) sets.add(fragments.get(node.name.value));
        else if (node.kind === Kind.INLINE_FRAGMENT) sets.add(node.selectionSet);
        else {
          const key = (node.alias ?? node.name).value;
          const inner = (value as Record<string, unknown>)[key];
          if (idFields.has(node)) pairs.add(`"${key}": ${JSON.stringify(inner)}`);
          else if (node.selectionSet) walk(node.selectionSet, inner);
        }
      }
    }
  }
  for (const node of document.definitions) {
    if (node.kind === Kind.OPERATION_DEFINITION) walk(node.selectionSet, data);
  }
  return pairs;
}

/** Where `text`, which prints `data`, has an event's id. The schema tells those from the ids of runs and spans. */
export function findEventIds(
  text: string,
  data: unknown,
  document: DocumentNode | undefined,
  schema: GraphQLSchema | null | undefined,
): EventIdInText[] {
  if (!document || !schema) return [];
  const pairs = idPairs(data, document, schema);
  return [...text.matchAll(PAIR)]
    .filter(([pair]) => pairs.has(pair))
    .map(({ 0: pair, 1: key = '', 2: value = '', index }) => ({
      id: JSON.parse(value),
      start: index + key.length,
      end: index + pair.length,
    }));
}
