/** Lets the parent process call these functions. The process ends when the parent lets go of it. */
export function expose(functions) {
  const all = { cpuUsage: () => process.cpuUsage(), rss: () => process.memoryUsage.rss(), ...functions };
  process.on('message', async ({ id, name, args }) => process.send({ id, result: await all[name](...args) }));
  process.once('disconnect', () => process.exit());
  process.send({ id: 0 });
}
