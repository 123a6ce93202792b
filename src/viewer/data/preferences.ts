import { session } from './session.js';

type Name = 'panelWidth' | 'plainText';

/** How this browser's user likes the page. Unlike the route, it is not shared with a link. */
export const preference = (name: Name) => localStorage.getItem(`eventail:${name}`) ?? '';

export function prefer(name: Name, value: string): void {
  localStorage.setItem(`eventail:${name}`, value);
  session.onChange();
}
