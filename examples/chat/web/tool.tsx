import { type DynamicToolUIPart, getToolName, type ToolUIPart } from 'ai';
import type { EventailChatHelpers } from 'eventail/react';

const LABELS: Record<string, string> = {
  check_weather: 'Weather',
  find_sights: 'Sights',
  book_table: 'Book a table',
};

interface Props {
  part: ToolUIPart | DynamicToolUIPart;
  onApproval: EventailChatHelpers['addToolApprovalResponse'];
}

/** An approval can be answered on any of the user's devices, also days later. The first answer counts. */
export function Tool({ part, onApproval }: Props) {
  const name = getToolName(part);
  return (
    <li data-state={part.state}>
      {LABELS[name] ?? name}
      <small>{Object(part.input).city}</small>
      {part.state === 'approval-requested' &&
        [true, false].map((approved) => (
          <button
            key={String(approved)}
            type="button"
            onClick={() => onApproval({ id: part.approval.id, approved })}
          >
            {approved ? 'Approve' : 'Deny'}
          </button>
        ))}
    </li>
  );
}
