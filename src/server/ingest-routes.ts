import type { Routes } from './route.js';

export function ingestRoutes(): Routes {
  return {};
}
