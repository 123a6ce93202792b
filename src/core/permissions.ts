import { EventailError } from './errors.js';

export const PERMISSIONS = ['PUBLISH', 'READ', 'SCORE', 'CONTROL', 'MINT', 'ERASE'] as const;

/** Something that a key or a sign-in may do in its project. */
export type Permission = (typeof PERMISSIONS)[number];
/** In the order of {@link PERMISSIONS}, and each at most once. */
export type Permissions = readonly Permission[];

export function inOrder(given: readonly Permission[]): Permissions {
  return PERMISSIONS.filter((name) => given.includes(name));
}

export function lacksPermission(needed: Permission): EventailError {
  return new EventailError('FORBIDDEN', `This needs the permission ${needed}.`);
}
