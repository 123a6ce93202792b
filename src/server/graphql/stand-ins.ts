import {
  type DocumentNode,
  type GraphQLSchema,
  getOperationAST,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from 'graphql';
import { EventailError } from '../../core/errors.js';
import { requirementsOf } from '../access/permissions.js';
import { Principal } from '../access/principal.js';
import type { Call } from './call.js';
import type { Documents } from './documents.js';

function refusal(why: string): EventailError {
  return new EventailError('FORBIDDEN', `A plugin answered in the executor's place, which ${why}.`);
}

/**
 * Judges the answers that a plugin gives in the executor's place, as a response cache does. Such an answer may have
 * been made for any earlier caller, so it passes only if this caller could have read whatever that one got.
 */
export class StandIns {
  /** @param hasProjects Whether the server has several, so that the answer may be another project's. */
  constructor(
    private readonly schema: GraphQLSchema,
    private readonly documents: Documents,
    private readonly hasProjects: boolean,
  ) {}

  /** Throws unless the caller may have such an answer. */
  check({ bearer, params, finalParams = params }: Call): void {
    if (bearer instanceof Principal || !bearer.can.includes('READ'))
      throw refusal('it can do only for a caller who may read all runs');
    if (this.hasProjects) throw refusal('it cannot do on a server with several projects');
    if (bearer.isOwner) return;
    if (!finalParams.query || !this.#isSameForAllReaders(finalParams.query, finalParams.operationName))
      throw refusal('it can do only for a query that needs no more than READ, and does not ask for "access"');
  }

  #isSameForAllReaders(text: string, operationName: string | undefined): boolean {
    const document = this.documents.parse(text);
    const operation = getOperationAST(document, operationName || null);
    if (operation?.operation !== 'query') return false;
    const required = [...requirementsOf(this.schema, document, operation)];
    return required.every((each) => each === 'READ') && !this.#asksForAccess(document);
  }

  #asksForAccess(document: DocumentNode): boolean {
    const types = new TypeInfo(this.schema);
    let asks = false;
    const Field = () => {
      asks ||= types.getParentType()?.name === 'Access';
    };
    visit(document, visitWithTypeInfo(types, { Field }));
    return asks;
  }
}
