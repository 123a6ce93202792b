import { Answer } from '../text/answer.js';
import { CopyButton } from '../text/copy-button.js';
import { structureOf } from '../text/json.js';
import { JsonTree } from '../text/json-tree.js';
import { LongText } from '../text/long-text.js';
import { Fold } from '../ui/fold.js';
import { capitalized, cut } from '../ui/format.js';
import type { Message, Part } from './history.js';
import { Media, Source } from './media.js';

/** The name of each tool call's tool, by its id. Many producers leave it out of the result. */
export type ToolNames = ReadonlyMap<string | null, string | null>;

interface Props {
  message: Message;
  toolNames: ToolNames;
  /** How many characters of a text show at first. */
  first: number;
  streaming?: boolean | undefined;
}

function ToolUse(props: {
  verb: string;
  name: string | null | undefined;
  callId: string | null;
  value: unknown;
}) {
  const { verb, name, callId, value } = props;
  return (
    <div class="box tool-use TOOL">
      <header>
        <span class="verb">{verb}</span>
        <code class="clip">{name ?? 'a tool'}</code>
        <small class="clip">{callId}</small>
        <CopyButton value={value} label={verb === 'Calls' ? 'arguments' : 'result'} />
      </header>
      {value !== null && <JsonTree value={value} />}
    </div>
  );
}

function PartView({ part, message: { role }, toolNames, first, streaming }: Props & { part: Part }) {
  switch (part.__typename) {
    case 'TextPart':
      if (role === 'ASSISTANT') return <Answer text={part.text} first={first} streaming={streaming} />;
      if (role === 'TOOL' && structureOf(part.text)) return <JsonTree value={part.text} />;
      return <LongText text={part.text} first={first} />;
    case 'ReasoningPart':
      return (
        <div class="reasoning">
          <h5>Reasoning</h5>
          <Answer text={part.text} first={600} streaming={streaming} />
        </div>
      );
    case 'ToolCallPart':
      return <ToolUse verb="Calls" name={part.toolName} callId={part.callId} value={part.arguments} />;
    case 'ToolResultPart': {
      const name = part.toolName ?? toolNames.get(part.callId);
      return <ToolUse verb="Result of" name={name} callId={part.callId} value={part.result} />;
    }
    case 'SourcePart':
      return <Source {...part} />;
    default:
      return <Media {...part} />;
  }
}

const textOf = ({ parts }: Message) =>
  parts.flatMap((part) => (part.__typename === 'TextPart' ? part.text : [])).join('\n');

function Parts({ streaming, ...rest }: Props) {
  const { parts } = rest.message;
  return (
    <div class="parts">
      {parts.map((part, index) => (
        <PartView key={index} part={part} streaming={streaming && index === parts.length - 1} {...rest} />
      ))}
      {parts.length === 0 && <p class="media">Empty</p>}
    </div>
  );
}

export function MessageView(props: Props) {
  const { role, parts } = props.message;
  const text = textOf(props.message);
  // A result names its tool, and needs no heading beside that.
  const onlyResults = parts.length > 0 && parts.every((part) => part.__typename === 'ToolResultPart');
  return (
    <article class={`message ${onlyResults ? 'results' : role.toLowerCase()}`} aria-label={capitalized(role)}>
      {!onlyResults && (
        <header>
          <h4>{capitalized(role)}</h4>
          {text && <CopyButton value={text} label="text" />}
        </header>
      )}
      <Parts {...props} />
    </article>
  );
}

/** A system prompt that the previous call had too, as one line until it is unfolded. */
export function KnownPrompt(props: Props) {
  return (
    <Fold title="System" preview={cut(textOf(props.message), 200)} content={props.message}>
      <MessageView {...props} first={10_000} />
    </Fold>
  );
}

/** The start of what the user said last in some messages, else of any text in them. */
export function previewOf(messages: readonly Message[]): string {
  const said =
    messages.findLast((message) => message.role === 'USER' && textOf(message)) ?? messages.findLast(textOf);
  return said ? cut(textOf(said), 200) : '';
}
