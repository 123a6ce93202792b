import { Fragment } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { contains, currentNeedle } from '../search/needle.js';
import { CopyButton } from '../text/copy-button.js';
import { Fold } from '../ui/fold.js';
import { plural } from '../ui/format.js';
import { type Message, stretchesOf } from './history.js';
import { KnownPrompt, MessageView, previewOf, type ToolNames } from './message.js';

/** Less of what a model was given shows at first than of its answer, so that the answer is near. */
const FIRST_CHARACTERS = { system: 600, given: 1200, answer: 10_000 };
const FIRST_MESSAGES = 50;

function toolNamesIn(messages: readonly Message[]): ToolNames {
  const calls = messages.flatMap(({ parts }) => parts.filter((part) => part.__typename === 'ToolCallPart'));
  return new Map(calls.filter(({ callId }) => callId).map(({ callId, toolName }) => [callId, toolName]));
}

/** The last of any number of messages, at least back to a match of the search, and a button for those before. */
function Given({ messages, toolNames }: { messages: Message[]; toolNames: ToolNames }) {
  const [count, setCount] = useState(FIRST_MESSAGES);
  const needle = currentNeedle();
  const match = useMemo(
    () => messages.findLastIndex((message) => contains(message, needle)),
    [messages, needle],
  );
  const from = Math.min(Math.max(messages.length - count, 0), match < 0 ? Infinity : match);
  return (
    <>
      {from > 0 && (
        <button type="button" class="link more" onClick={() => setCount((messages.length - from) * 4)}>
          Show more ({plural(from, 'message')} before)
        </button>
      )}
      {messages.slice(from).map((message, index) => (
        <MessageView
          key={from + index}
          message={message}
          toolNames={toolNames}
          first={FIRST_CHARACTERS[message.role === 'SYSTEM' ? 'system' : 'given']}
        />
      ))}
    </>
  );
}

const showOutput = () => document.querySelector('.messages.output')?.scrollIntoView();

/** What a model or an agent was given, with its history folded. `previous` is the input of the call before it. */
export function Input(props: { messages: Message[]; previous: Message[] | undefined; hasOutput: boolean }) {
  const { messages, previous, hasOutput } = props;
  const { stretches, compared } = useMemo(() => stretchesOf(messages, previous), [messages, previous]);
  const toolNames = useMemo(() => toolNamesIn(messages), [messages]);
  return (
    <section class="messages" aria-label="Input">
      <h3>
        Input
        <small>
          {plural(messages.length, 'message')}
          {compared && !stretches.some(({ isNew }) => isNew) && ', all of which the previous call had'}
        </small>
        {hasOutput && (
          <button type="button" class="link more" onClick={showOutput}>
            Skip to the output
          </button>
        )}
        <CopyButton value={messages} label="input as JSON" />
      </h3>
      {stretches.map(({ from, isNew, messages: stretch }) => {
        const [first] = stretch as [Message];
        const given = <Given messages={stretch} toolNames={toolNames} />;
        if (isNew && !compared) return <Fragment key={from}>{given}</Fragment>;
        if (isNew) {
          return (
            <div key={from} class="new">
              <h5>New since the previous call</h5>
              {given}
            </div>
          );
        }
        if (first.role === 'SYSTEM')
          return <KnownPrompt key={from} message={first} toolNames={toolNames} first={0} />;
        return (
          <Fold
            key={from}
            title={plural(stretch.length, 'earlier message')}
            preview={previewOf(stretch)}
            content={stretch}
          >
            {given}
          </Fold>
        );
      })}
    </section>
  );
}

export function Output({ messages, streaming }: { messages: Message[]; streaming: boolean }) {
  const toolNames = toolNamesIn(messages);
  return (
    <section class="messages output" aria-label="Output">
      <h3>
        Output
        <CopyButton value={messages} label="output as JSON" />
      </h3>
      {messages.map((message, index) => (
        <MessageView
          key={index}
          message={message}
          toolNames={toolNames}
          first={FIRST_CHARACTERS.answer}
          streaming={streaming && index === messages.length - 1}
        />
      ))}
    </section>
  );
}
