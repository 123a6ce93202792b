import { Watched } from '../watched.js';

/** Whether the page is asking for a token, and why. */
class TokenRequest extends Watched {
  reason: 'refused' | 'change' | undefined;

  set(reason: TokenRequest['reason']): void {
    this.reason = reason;
    this.changed();
  }
}

export const tokenRequest = new TokenRequest();
