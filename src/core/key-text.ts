// A key's text is `evk_PROJECT_SECRET`. It names its project, so that a request can be routed before any lookup.

/** The random part has this many bytes, and is written in hex. */
export const KEY_BYTES = 24;

const KEY_TEXT = new RegExp(`^evk_([a-z0-9-]+)_[0-9a-f]{${KEY_BYTES * 2}}$`);

export function keyText(project: string, secret: string): string {
  return `evk_${project}_${secret}`;
}

/** The project that a key names, or undefined for any other token. It does not tell whether the key is valid. */
export function projectOfKey(token: string): string | undefined {
  return KEY_TEXT.exec(token)?.[1];
}
