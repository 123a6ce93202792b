import { ClientError } from '../errors.js';

/** An empty id would not filter, and so would follow everything. */
export function requireId(id: string, of: string): void {
  if (typeof id !== 'string' || id === '')
    throw new ClientError('BAD_USER_INPUT', `The id of the ${of} must be a string that is not empty.`);
}

export function requireCount(count: number, name: string, least: number, most: number): void {
  if (!Number.isInteger(count) || count < least || count > most)
    throw new ClientError('BAD_USER_INPUT', `"${name}" must be a whole number from ${least} to ${most}.`);
}
