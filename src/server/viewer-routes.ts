import type { Routes } from './route.js';

export function viewerRoutes(): Routes {
  return {};
}
