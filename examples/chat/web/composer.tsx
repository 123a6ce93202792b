import type { EventailChatHelpers } from 'eventail/react';
import { type SyntheticEvent, useRef, useState } from 'react';

interface Props {
  running: boolean;
  onSend: EventailChatHelpers['sendMessage'];
  onSteer(text: string): void;
  onStop(): void;
}

/** While a turn runs, what the user writes goes to that turn, which reads it before its next step. */
export function Composer({ running, onSend, onSteer, onStop }: Props) {
  const [text, setText] = useState('');
  const [names, setNames] = useState<string[]>([]);
  const picker = useRef<HTMLInputElement>(null);

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    setText('');
    if (running) return onSteer(text);
    // A copy, since emptying the input empties its list.
    const picked = new DataTransfer();
    for (const file of picker.current?.files ?? []) picked.items.add(file);
    void onSend({ text, files: picked.files });
    setNames([]);
    if (picker.current) picker.current.value = '';
  }

  return (
    <form className="composer" onSubmit={submit}>
      {names.length > 0 && <span className="file">{names.join(', ')}</span>}
      <div className="field">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => setNames([...(target.files ?? [])].map(({ name }) => name))}
        />
        <button type="button" className="quiet" disabled={running} onClick={() => picker.current?.click()}>
          Attach
        </button>
        <input
          aria-label="Message"
          placeholder={running ? 'Add a wish…' : 'Plan a day in…'}
          value={text}
          maxLength={4000}
          onChange={({ target }) => setText(target.value)}
        />
        {running && (
          <button type="button" className="quiet" onClick={onStop}>
            Stop
          </button>
        )}
        <button type="submit" disabled={!text.trim()}>
          {running ? 'Steer' : 'Send'}
        </button>
      </div>
    </form>
  );
}
