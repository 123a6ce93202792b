/** The address of the project that this page belongs to, with a final slash. */
export const PROJECT_URL = new URL('.', location.href).href;

const IN_PATH = /\/p\/([a-z0-9-]+)\/$/;

/** The project that this page's path names, if it names one. */
export const PROJECT_IN_PATH = IN_PATH.exec(PROJECT_URL)?.[1];

/** The address of another of the server's projects, or of this one. */
export function urlOfProject(name: string): string {
  const server = PROJECT_URL.replace(IN_PATH, '/');
  return name === 'default' ? server : `${server}p/${name}/`;
}
