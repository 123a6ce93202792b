/** The project that is served at a server's own paths, and whose options are at the top. */
export const DEFAULT_PROJECT = 'default';

/** A name goes as it is into a path, a file's name, a key and the name of a PostgreSQL schema. */
export const PROJECT_NAME = /^[a-z0-9][a-z0-9-]{0,39}$/;
