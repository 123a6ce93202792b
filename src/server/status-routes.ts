import type { Routes } from './route.js';
import type { ServerParts } from './routes.js';

export function statusRoutes(_parts: ServerParts): Routes {
  return {};
}
