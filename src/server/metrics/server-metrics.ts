import { Registry } from 'prom-client';
import type { Budget } from '../../core/budget.js';
import { readers } from './readers.js';

/**
 * The metrics of what all projects share.
 * prom-client's default metrics are left out: their observers cannot be stopped when an embedded server closes.
 */
export function createServerMetrics(budget: Budget, webSockets: { count: number }): Registry {
  const registry = new Registry();
  const { gauge, total } = readers(registry);
  const { limits } = budget;
  gauge('eventail_websockets', 'Open websockets.', () => webSockets.count);
  gauge('eventail_index_limit_bytes', 'The index size at which writes are refused.', () => limits.indexBytes);
  gauge(
    'eventail_in_flight_bytes',
    'Bytes reserved for requests, answers and deliveries.',
    () => budget.bytes,
  );
  gauge('eventail_in_flight_waiting', 'Requests and deliveries that wait for room.', () => budget.waiting);
  gauge('process_resident_memory_bytes', 'Resident memory of the process.', () => process.memoryUsage.rss());
  gauge('nodejs_heap_size_used_bytes', 'JavaScript heap in use.', () => process.memoryUsage().heapUsed);
  total('process_cpu_seconds_total', 'User and system processor time of the process.', () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });
  return registry;
}
