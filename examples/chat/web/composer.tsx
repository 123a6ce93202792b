import { type SyntheticEvent, useState, useTransition } from 'react';

export function Composer({ onSend, busy }: { onSend(text: string): Promise<void>; busy: boolean }) {
  const [text, setText] = useState('');
  const [problem, setProblem] = useState('');
  const [sending, startSending] = useTransition();

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    startSending(async () => {
      try {
        await onSend(text);
        setText('');
        setProblem('');
      } catch (error) {
        setProblem((error as Error).message);
      }
    });
  }

  return (
    <form className="composer" onSubmit={submit}>
      {problem && <p role="alert">{problem}</p>}
      <div className="field">
        <input
          aria-label="Message"
          placeholder="Plan a day in…"
          value={text}
          maxLength={4000}
          readOnly={sending}
          onChange={(event) => setText(event.target.value)}
        />
        <button type="submit" disabled={busy || sending || !text.trim()}>
          Send
        </button>
      </div>
    </form>
  );
}
