const KEY = 'eventail:token';

/** Reaches this server's other pages in the browser. It never carries a token. */
const forgetting = new BroadcastChannel(KEY);

/** The token lasts as long as the browser tab. A tab that a page opens starts with a copy. */
export function readToken(): string | undefined {
  return sessionStorage.getItem(KEY) || undefined;
}

export function saveToken(token: string): void {
  sessionStorage.setItem(KEY, token);
}

/** Forgets the token in every open page. Each that had one loads again, which drops what the token let it read. */
export function forgetToken(): void {
  forgetting.postMessage(null);
  forgetHere();
}

function forgetHere(): void {
  if (!readToken()) return;
  saveToken('');
  location.reload();
}

forgetting.onmessage = forgetHere;
