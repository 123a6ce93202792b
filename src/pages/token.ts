import { PROJECT_URL } from './project.js';

const TOKEN = 'eventail:token';
/**
 * When a token was last forgotten in this browser. Local storage has it for all tabs, and each tab notes it beside its
 * token. So a tab that was on another site at the time, or closed, can still tell that its token is to be forgotten.
 */
const FORGOTTEN_AT = 'eventail:forgottenAt';
const RETRY_MS = 1000;

const forgottenAt = (storage: Storage) => storage.getItem(FORGOTTEN_AT) ?? '';

/** What `forgottenAt` was when this page first had a token. Undefined if it has had none. */
let signedInAfter: string | undefined;

/** The token lasts as long as the browser tab. A tab that a page opens starts with a copy. */
export function readToken(): string | undefined {
  if (forgottenAt(sessionStorage) !== forgottenAt(localStorage)) saveToken('');
  const token = sessionStorage.getItem(TOKEN) || undefined;
  if (token) signedInAfter ??= forgottenAt(sessionStorage);
  return token;
}

export function saveToken(token: string): void {
  sessionStorage.setItem(TOKEN, token);
  sessionStorage.setItem(FORGOTTEN_AT, forgottenAt(localStorage));
}

/** Forgets the token in every tab. Each page that had one is emptied at once, and then loads again. */
export function forgetToken(): void {
  localStorage.setItem(FORGOTTEN_AT, String(Date.now()));
  leaveIfForgotten();
}

function leaveIfForgotten(): void {
  // This drops a forgotten token from the tab.
  readToken();
  if (signedInAfter === undefined || signedInAfter === forgottenAt(localStorage)) return;
  signedInAfter = undefined;
  // A reload alone would leave the data on screen for as long as the server hangs.
  const notice = document.createElement('p');
  notice.textContent = 'You are signed out. This page will load again when the server answers.';
  notice.role = 'status';
  notice.style.cssText = 'padding: 30vh 24px 0; font: 14px system-ui, sans-serif; text-align: center';
  document.body = document.createElement('body');
  document.body.append(notice);
  void reloadOnceAnswered();
}

/** A reload during an outage would end on an error page, which stays. A proxy tells of one with a status of 5xx. */
async function reloadOnceAnswered(): Promise<void> {
  const answer = await fetch(PROJECT_URL, { cache: 'no-store', redirect: 'manual' }).catch(() => undefined);
  if (answer && answer.status < 500) location.reload();
  else setTimeout(reloadOnceAnswered, RETRY_MS);
}

addEventListener('storage', leaveIfForgotten);
// Back can bring a page out of the browser's memory as it was, and it has heard nothing meanwhile.
addEventListener('pageshow', leaveIfForgotten);
