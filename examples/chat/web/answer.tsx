import { isToolUIPart, type UIMessage } from 'ai';
import type { Client } from 'eventail/client';
import type { EventailChatHelpers, TurnInfo } from 'eventail/react';
import { memo } from 'react';
import { Thumbs } from './thumbs.js';
import { Tool } from './tool.js';

interface Props {
  message: UIMessage;
  /** Missing until Eventail has the message. */
  turn: TurnInfo | undefined;
  eventail: Client;
  onApproval: EventailChatHelpers['addToolApprovalResponse'];
  /** Missing while a turn runs. */
  onRegenerate: EventailChatHelpers['regenerate'] | undefined;
}

/** A message that has not changed keeps its object, so `memo` redraws only the one that streams. */
export const Answer = memo(({ message, turn, eventail, onApproval, onRegenerate }: Props) => {
  const { parts } = message;
  const tools = parts.filter(isToolUIPart);
  const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const isOver = turn !== undefined && turn.status !== 'running' && turn.status !== 'paused';
  return (
    <>
      {tools.length > 0 && (
        <ul className="tools" aria-label="Tools">
          {tools.map((part) => (
            <Tool key={part.toolCallId} part={part} onApproval={onApproval} />
          ))}
        </ul>
      )}
      {turn?.steering.map(({ id, text, taken }) => (
        <p key={id} className="steering">
          {text} {!taken && <small>{isOver ? 'came too late' : 'waiting'}</small>}
        </p>
      ))}
      {text && <p className="answer">{text}</p>}
      {parts.map(
        (part) =>
          part.type === 'source-url' &&
          /^https?:/.test(part.url) && (
            <a key={part.sourceId} className="source" href={part.url} target="_blank" rel="noreferrer">
              {part.title ?? part.url}
            </a>
          ),
      )}
      {isOver && (
        <div className="actions">
          <Thumbs turn={turn} eventail={eventail} />
          <button
            type="button"
            className="quiet"
            disabled={!onRegenerate}
            onClick={() => onRegenerate?.({ messageId: message.id })}
          >
            Regenerate
          </button>
        </div>
      )}
    </>
  );
});
