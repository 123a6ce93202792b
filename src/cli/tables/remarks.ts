import { printable } from '../../render/terminal.js';
import { LABEL_PREFIX, type Table } from './table.js';

/** The same table. Once it has been read, `say` is told what looks like a mistyped filter or label. */
export function withRemarks({ columns, batches }: Table, say: (remark: string) => void): Table {
  async function* watched() {
    let hasRows = false;
    let emptyLabels = [...columns.entries()].filter(([, { name }]) => name.startsWith(LABEL_PREFIX));
    for await (const rows of batches) {
      hasRows ||= rows.length > 0;
      emptyLabels = emptyLabels.filter(([index]) => rows.every((row) => row[index] === null));
      yield rows;
    }
    if (!hasRows) return say('Nothing matches, so the table has no rows.');
    for (const [, { name }] of emptyLabels)
      say(`The column ${printable(name)} is empty: none of these runs has that label.`);
  }
  return { columns, batches: watched() };
}
