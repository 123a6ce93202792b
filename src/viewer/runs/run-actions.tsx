import { useState } from 'preact/hooks';
import type { Client, Turn } from '../../client/index.js';
import { openRun, route, setParams } from '../data/route.js';
import { session } from '../data/session.js';
import { EraseRunDocument, ScoreRunDocument } from '../generated/graphql.js';
import { cut, plural, runName } from '../ui/format.js';
import { WriteDialog } from '../ui/write-dialog.js';

/** People give many runs the same kind of score in a row. */
let lastScoreName = 'quality';

export function ScoreButton({ run }: { run: Turn }) {
  const [open, setOpen] = useState(false);
  function write(client: Client, fields: FormData) {
    lastScoreName = String(fields.get('name')).trim();
    const [value, comment] = [Number(fields.get('value')), String(fields.get('comment')) || null];
    return client.query(ScoreRunDocument, { runId: run.id, name: lastScoreName, value, comment });
  }
  if (!session.offers('SCORE')) return null;
  return (
    <>
      <button type="button" class="small" onClick={() => setOpen(true)}>
        Score
      </button>
      {open && (
        <WriteDialog title="Score this run" action="Save" write={write} onClose={() => setOpen(false)}>
          <label>
            Name
            <input name="name" defaultValue={lastScoreName} required />
          </label>
          <label>
            Value
            <input
              name="value"
              type="number"
              step="any"
              placeholder="Such as 1 for good, 0 for bad"
              required
              autofocus
            />
          </label>
          <label>
            Comment
            <input name="comment" placeholder="Optional" />
          </label>
        </WriteDialog>
      )}
    </>
  );
}

export function EraseButton({ run }: { run: Turn }) {
  const [open, setOpen] = useState(false);
  async function write(client: Client) {
    await client.query(EraseRunDocument, { id: run.id });
    // A slow erasure may end when the user is reading another run.
    if (route.params.run === run.id) setParams(openRun(null));
  }
  if (!session.offers('ERASE')) return null;
  return (
    <>
      <button type="button" class="small" onClick={() => setOpen(true)}>
        Erase
      </button>
      {open && (
        <WriteDialog
          title="Erase this run?"
          action="Erase for good"
          dangerous
          write={write}
          onClose={() => setOpen(false)}
        >
          <p>
            “{cut(runName(run), 80)}” and its {plural(run.eventCount, 'event')} will be erased from the store
            {run.childRuns.length > 0 && ', with all its delegates'}. This cannot be undone.
          </p>
        </WriteDialog>
      )}
    </>
  );
}
