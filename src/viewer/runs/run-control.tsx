import { useState } from 'preact/hooks';
import type { LiveApproval, Turn } from '../../client/index.js';
import { session } from '../data/session.js';
import { JsonTree } from '../text/json-tree.js';
import { cut, runName } from '../ui/format.js';
import { WriteDialog } from '../ui/write-dialog.js';

export function StopButton({ run }: { run: Turn }) {
  const [open, setOpen] = useState(false);
  if (run.status !== 'RUNNING' && run.status !== 'PAUSED') return null;
  if (run.cancelRequested) return <small role="status">Asked to stop</small>;
  if (!session.offers('CONTROL')) return null;
  return (
    <>
      <button type="button" class="small" onClick={() => setOpen(true)}>
        Stop
      </button>
      {open && (
        <WriteDialog
          title="Stop this run?"
          action="Stop"
          dangerous
          write={(client, fields) =>
            client.cancelRun(run.id, { reason: String(fields.get('reason')) || undefined })
          }
          onClose={() => setOpen(false)}
        >
          <p>
            “{cut(runName(run), 80)}” will be cancelled{run.childRuns.length > 0 && ', with its delegates'}.
          </p>
          <label>
            Reason
            <input name="reason" placeholder="Optional" />
          </label>
        </WriteDialog>
      )}
    </>
  );
}

function stateOf({ waiting, granted }: LiveApproval): string {
  if (granted !== null) return granted ? 'Approved' : 'Denied';
  return waiting ? 'Waiting for approval' : 'Not answered';
}

function ApprovalCard({ runId, approval }: { runId: string; approval: LiveApproval }) {
  /** The answer that the open dialog is to give. It stays open if another comes first, and then says so. */
  const [granted, setGranted] = useState<boolean | null>(null);
  const { id, toolName, waiting, comment } = approval;
  const action = granted ? 'Approve' : 'Deny';
  return (
    <li class={`approval ${waiting ? 'waiting' : ''}`}>
      <header>
        <strong>{stateOf(approval)}</strong>
        {toolName && <code class="clip">{toolName}</code>}
        {comment && (
          <q class="clip" title={comment}>
            {comment}
          </q>
        )}
        {waiting && session.offers('CONTROL') && (
          <div class="actions">
            <button type="button" class="small" onClick={() => setGranted(false)}>
              Deny
            </button>
            <button type="button" class="small primary" onClick={() => setGranted(true)}>
              Approve
            </button>
          </div>
        )}
      </header>
      {waiting && approval.arguments !== null && <JsonTree value={approval.arguments} />}
      {granted !== null && (
        <WriteDialog
          title={`${action} ${toolName ? cut(toolName, 60) : 'this'}?`}
          action={action}
          dangerous={!granted}
          write={async (client, fields) => {
            const answer = { granted, comment: String(fields.get('comment')) || undefined };
            const first = await client.answerApproval(runId, id, answer);
            if (first.granted !== granted)
              throw new Error(`Someone else has ${first.granted ? 'approved' : 'denied'} it already.`);
          }}
          onClose={() => setGranted(null)}
        >
          <label>
            Comment
            <input name="comment" placeholder="Optional" autofocus />
          </label>
        </WriteDialog>
      )}
    </li>
  );
}

export function Approvals({ run }: { run: Turn }) {
  if (run.approvals.length === 0) return null;
  return (
    <ul class="approvals" aria-label="Approvals">
      {run.approvals.map((approval) => (
        <ApprovalCard key={approval.id} runId={run.id} approval={approval} />
      ))}
    </ul>
  );
}
