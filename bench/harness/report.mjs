const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export const figure = (value) => rounded.format(value);
export const whole = (value) => value.toLocaleString('en');
export const times = (ratio) => `${figure(ratio)}×`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const duration = (ms) => (ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`);
export const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

const verdict = (met) => (met ? 'met' : '**missed**');

/** These three give a row's last cells: the value, its target and whether that is met. */
export function atLeast(value, target, format = times) {
  return [format(value), `≥ ${format(target)}`, verdict(value >= target)];
}

export function atMost(value, target, format = times) {
  return [format(value), `≤ ${format(target)}`, verdict(value <= target)];
}

export function reported(value, format = times) {
  return [format(value), '', ''];
}

export function heading(title, description) {
  console.log(`\n### ${title}\n\n${description}`);
}

/** Prints a Markdown table. `columns` names all but the last two, which hold the target and the verdict. */
export function table(columns, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const rule = `|---|${'--:|'.repeat(columns.length)}---|`;
  console.log(['', line([...columns, 'target', 'result']), rule, ...rows.map(line)].join('\n'));
}

/**
 * Sets the first contender's rate against each one's. The rate per second of the server's own processor
 * time is steadier on a busy machine, and shows a server that the load could not keep busy.
 * @param targets The least ratio that is wanted, by a server's name.
 */
export function rateTable(contenders, results, targets) {
  const perCpu = ({ rate, serverCpu }) => rate / serverCpu;
  table(
    ['server', 'deliveries/s', 'server CPU', 'load CPU', 'Eventail against it, by CPU time', 'by wall time'],
    results.map((result, index) => {
      const { name } = contenders[index].server;
      const ratio = results[0].rate / result.rate;
      return [
        name,
        figure(result.rate),
        percent(result.serverCpu),
        percent(result.loadCpu),
        times(perCpu(results[0]) / perCpu(result)),
        ...(name in targets ? atLeast(ratio, targets[name]) : reported(ratio)),
      ];
    }),
  );
}
