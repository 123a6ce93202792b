import { isFileUIPart, isTextUIPart, type UIMessage } from 'ai';
import type { EventailChatHelpers } from 'eventail/react';
import { memo, useState } from 'react';

interface Props {
  message: UIMessage;
  /** Missing while a turn runs. */
  onSend: EventailChatHelpers['sendMessage'] | undefined;
}

/** A user's message. Editing it replaces it and all that followed, in the chat. The trace keeps them. */
export const Question = memo(({ message, onSend }: Props) => {
  const [editing, setEditing] = useState(false);
  const files = message.parts.filter(isFileUIPart);
  const text = message.parts.find(isTextUIPart)?.text;

  function save(form: FormData) {
    void onSend?.({ messageId: message.id, text: String(form.get('text')), files });
    setEditing(false);
  }

  if (editing)
    return (
      <form className="field" action={save}>
        <input name="text" aria-label="Edited text" defaultValue={text} required />
        <button type="button" className="quiet" onClick={() => setEditing(false)}>
          Cancel
        </button>
        <button type="submit" disabled={!onSend}>
          Save
        </button>
      </form>
    );

  return (
    <div className="question">
      {files.map(({ url, mediaType, filename }) =>
        mediaType.startsWith('image/') ? (
          <img key={filename} src={url} alt={filename} />
        ) : (
          <span key={filename} className="file">
            {filename}
          </span>
        ),
      )}
      {text && <p className="request">{text}</p>}
      <button type="button" className="quiet" disabled={!onSend} onClick={() => setEditing(true)}>
        Edit
      </button>
    </div>
  );
});
