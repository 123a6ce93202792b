import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { setParams } from '../data/route.js';
import { cut, whole } from '../ui/format.js';
import { Icon } from '../ui/icon.js';

const FIRST_CHARACTERS = 2000;
const FIRST_FIELDS = 100;

/** The pane that shows one span or event. `param` is the parameter of the route that opened it. */
export function Panel(props: { param: string; title: ComponentChildren; children: ComponentChildren }) {
  return (
    <aside class="inspector" aria-label="Details">
      <header>
        <h2>{props.title}</h2>
        <button
          type="button"
          class="link"
          aria-keyshortcuts="Escape"
          onClick={() => setParams({ [props.param]: null })}
        >
          <Icon name="close" label="Close" />
        </button>
      </header>
      <div class="content">{props.children}</div>
    </aside>
  );
}

/** Text of any size, a part at a time. While it streams, the part shown is its end. */
export function LongText({
  text,
  class: kind = '',
  streaming,
}: {
  text: string;
  class?: string;
  streaming?: boolean;
}) {
  const [length, setLength] = useState(FIRST_CHARACTERS);
  const hidden = text.length - length;
  const more = hidden > 0 && (
    <button type="button" class="link more" onClick={() => setLength(length * 10)}>
      Show more ({whole(hidden)} characters {streaming ? 'before' : 'left'})
    </button>
  );
  return (
    <>
      {streaming && more}
      <pre class={`${kind} ${streaming ? 'streaming' : ''}`}>
        {streaming && hidden > 0
          ? `…${text.slice(hidden).replace(/^\p{Surrogate}/u, '')}`
          : cut(text, length)}
      </pre>
      {!streaming && more}
    </>
  );
}

/** The keys and values of `details` or `metadata`. Strings show as they read, and other values as JSON. */
export function Fields({ of }: { of: unknown }) {
  const fields = useMemo(() => {
    const entries = Object.entries(of ?? {});
    const rest = entries.splice(FIRST_FIELDS);
    if (rest.length > 0) entries.push([`${whole(rest.length)} more`, Object.fromEntries(rest)]);
    return entries.map(([key, value]) => {
      const prose = typeof value === 'string' && value !== '';
      return { key, prose, text: prose ? value : JSON.stringify(value, null, 2) };
    });
  }, [of]);
  return (
    <dl class="fields">
      {fields.map(({ key, prose, text }) => (
        <div key={key} class={text.length < 28 && !text.includes('\n') ? 'short' : ''}>
          <dt class="clip">{cut(key, 200)}</dt>
          <dd>
            <LongText text={text} class={prose ? 'prose' : ''} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
