import {
  type DocumentNode,
  type FieldNode,
  getOperationAST,
  Kind,
  type OperationDefinitionNode,
  parse,
  print,
  type SelectionSetNode,
  separateOperations,
  valueFromASTUntyped,
  visit,
} from 'graphql';
import { documentText, type OperationRequest } from './documents.js';
import { ClientError } from './errors.js';

/** The variable and the alias that are added to a document. */
const AFTER = 'eventailAfter';
const KEY = 'eventailKey';

const ADDITIONS = getOperationAST(
  parse(`subscription ($${AFTER}: Cursor) { root(after: $${AFTER}) { ${KEY}: cursor ${KEY}: id } }`),
) as OperationDefinitionNode;
const ADDED_ROOT = ADDITIONS.selectionSet.selections[0] as FieldNode;
const [SELECT_CURSOR, SELECT_ID] = (ADDED_ROOT.selectionSet as SelectionSetNode).selections;

function refuse(message: string): ClientError {
  return new ClientError('BAD_USER_INPUT', message);
}

/** The request's subscription, in a document with only the fragments that it uses. */
function readSubscription({ query, operationName }: OperationRequest) {
  let all: DocumentNode;
  try {
    all = parse(documentText(query), { noLocation: true });
  } catch (error) {
    throw refuse((error as Error).message);
  }
  const operation = getOperationAST(all, operationName || null);
  if (operation?.operation !== 'subscription') {
    throw refuse('The document must hold one subscription. Queries and mutations go to "query".');
  }
  return { operation, document: separateOperations(all)[operation.name?.value ?? ''] as DocumentNode };
}

/** A subscription has one root field, but may name it more than once and inside fragments. */
function rootFields(document: DocumentNode, operation: OperationDefinitionNode): FieldNode[] {
  const fields: FieldNode[] = [];
  const sets = new Set([operation.selectionSet]);
  for (const { selections } of sets) {
    for (const node of selections) {
      if (node.kind === Kind.FIELD) fields.push(node);
      else if (node.kind === Kind.INLINE_FRAGMENT) sets.add(node.selectionSet);
      else {
        for (const each of document.definitions)
          if (each.kind === Kind.FRAGMENT_DEFINITION && each.name.value === node.name.value)
            sets.add(each.selectionSet);
      }
    }
  }
  return fields;
}

/** Makes each root field select its key and, if it can, begin after a variable of ours. */
function rewrite(document: DocumentNode, roots: FieldNode[], field: string): string {
  const takesAfter = field !== 'spanUpdated';
  const used = new Set<string>();
  const edited = visit(document, {
    VariableDefinition: () => false,
    Variable: ({ name }) => void used.add(name.value),
    Field(node) {
      if (!roots.includes(node)) return undefined;
      const others = node.arguments?.filter(({ name }) => name.value !== 'after') ?? [];
      const { selectionSet } = node;
      const key = field === 'events' ? SELECT_CURSOR : SELECT_ID;
      return {
        ...node,
        arguments: takesAfter ? [...others, ...(ADDED_ROOT.arguments ?? [])] : node.arguments,
        selectionSet: selectionSet && { ...selectionSet, selections: [...selectionSet.selections, key] },
      };
    },
  });
  // The caller's own variable for `after` may now be unused, which GraphQL does not allow.
  return print(
    visit(edited, {
      OperationDefinition: (node) => ({
        ...node,
        variableDefinitions: [
          ...(node.variableDefinitions ?? []),
          ...(ADDITIONS.variableDefinitions ?? []),
        ].filter(({ variable }) => used.has(variable.name.value)),
      }),
    }),
  );
}

/** Any subscription document, made to continue where it left off. It knows nothing of transports. */
export class Resumable {
  /** Whether it delivers events, each once. The other subscriptions deliver states, of which the last counts. */
  readonly isLog: boolean;
  readonly #query: string;
  readonly #variables: Record<string, unknown>;
  readonly #responseKey: string;
  readonly #beginsNow: boolean;
  /** The cursor of the last event that was delivered, or a later one that the server has reported as progress. */
  #after: string | null;
  /** Whether `#after` is still the caller's. That may be from another kind of token, whose cursors sort otherwise. */
  #isCallers = true;

  constructor(request: OperationRequest) {
    const { document, operation } = readSubscription(request);
    const roots = rootFields(document, operation);
    const [root] = roots;
    if (!root) throw refuse('The subscription selects no field, or uses a fragment that the document lacks.');
    // A copy, so that every attempt asks for the same.
    this.#variables = JSON.parse(JSON.stringify(request.variables ?? {}));
    const values = { ...this.#variables };
    for (const { variable, type, defaultValue } of operation.variableDefinitions ?? []) {
      const name = variable.name.value;
      if (values[name] === undefined && defaultValue) values[name] = valueFromASTUntyped(defaultValue);
      if (values[name] == null && type.kind === Kind.NON_NULL_TYPE)
        throw refuse(`The variable "$${name}" is required, but has no value.`);
    }
    const argument = (name: string) => {
      const node = root.arguments?.find((each) => each.name.value === name);
      return node && valueFromASTUntyped(node.value, values);
    };
    const field = root.name.value;
    this.isLog = field === 'events';
    this.#query = rewrite(document, roots, field);
    this.#responseKey = root.alias?.value ?? field;
    this.#after = (argument('after') ?? null) as string | null;
    this.#beginsNow = this.isLog ? argument('from') !== 'BEGINNING' : field !== 'spanUpdated';
  }

  /** Whether it begins "now", and has yet to learn which position that is. */
  get needsHead(): boolean {
    return this.#beginsNow && this.#after === null;
  }

  pin(headCursor: string): void {
    if (this.needsHead) this.#after = headCursor;
  }

  /** The server has sent all up to this cursor. */
  advance(cursor: string): void {
    this.#moveTo(cursor);
  }

  /** What to send for the next attempt. */
  get payload(): { query: string; variables: Record<string, unknown> } {
    return { query: this.#query, variables: { ...this.#variables, [AFTER]: this.#after } };
  }

  /** Takes what was added out of a delivery. Returns its cursor or id, or null if it is a repeat. */
  accept(data: Record<string, unknown>): string | null {
    const item = data[this.#responseKey] as { [KEY]?: string } | string;
    if (typeof item === 'string') return item;
    const key = item[KEY] as string;
    delete item[KEY];
    return !this.isLog || this.#moveTo(key) ? key : null;
  }

  /** False if it is there already, or further on. */
  #moveTo(cursor: string): boolean {
    if (!this.#isCallers && cursor <= (this.#after as string)) return false;
    this.#after = cursor;
    this.#isCallers = false;
    return true;
  }
}
