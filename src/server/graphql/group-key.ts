import { type DocumentNode, visit } from 'graphql';
import type { Operation } from './operation.js';

const usedVariables = new WeakMap<DocumentNode, string[]>();

/** The variables that can shape a delivery: all but those that only say where a subscription begins. */
function shapingVariables(document: DocumentNode): string[] {
  let names = usedVariables.get(document);
  if (!names) {
    const found = new Set<string>();
    let depth = 0;
    let inRoot = false;
    visit(document, {
      OperationDefinition() {
        inRoot = true;
      },
      FragmentDefinition(node) {
        inRoot = node.typeCondition.name.value === 'Subscription';
      },
      VariableDefinition: () => false,
      Field: { enter: () => void depth++, leave: () => void depth-- },
      Argument: ({ name }) =>
        inRoot && depth === 1 && ['after', 'from'].includes(name.value) ? false : undefined,
      Variable: ({ name }) => void found.add(name.value),
    });
    names = [...found];
    usedVariables.set(document, names);
  }
  return names;
}

/** Equal for subscriptions that can share one execution of each event. Scoped tokens share if they grant the same. */
export function groupKey({ document, query, operationName, variables, bearer }: Operation): string {
  const shaping = Object.fromEntries(shapingVariables(document).map((name) => [name, variables?.[name]]));
  const sees = bearer.grant ?? bearer.can;
  return JSON.stringify([sees, operationName ?? null, shaping, query]);
}
