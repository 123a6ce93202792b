import { Counter, Gauge, type Registry } from 'prom-client';

type Add = (name: string, help: string, read: () => number) => void;

/** Makes metrics whose value is read at each scrape. */
export function readers(registry: Registry): { gauge: Add; total: Add } {
  const registers = [registry];
  return {
    gauge: (name, help, read) =>
      new Gauge({
        name,
        help,
        registers,
        collect() {
          this.set(read());
        },
      }),
    total: (name, help, read) =>
      new Counter({
        name,
        help,
        registers,
        collect() {
          this.reset();
          this.inc(read());
        },
      }),
  };
}
