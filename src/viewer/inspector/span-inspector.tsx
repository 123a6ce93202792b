import { Input, Output } from '../conversation/conversation.js';
import { answerOf, inTurns } from '../conversation/history.js';
import { hrefWith, route, setParams } from '../data/route.js';
import { useQuery } from '../data/use-answer.js';
import {
  ActivityDocument,
  SpanDocument,
  SpanInputDocument,
  type SpanInputQuery,
  SpanOutputDocument,
  type SpanOutputQuery,
  SpanTextDocument,
} from '../generated/graphql.js';
import type { SpanNotes } from '../runs/run-notes.js';
import type { Span } from '../runs/span-tree.js';
import { contains, currentNeedle } from '../search/needle.js';
import { MarkdownSwitch } from '../text/answer.js';
import { structureOf } from '../text/json.js';
import { JsonCard } from '../text/json-tree.js';
import { LongText } from '../text/long-text.js';
import { Fold } from '../ui/fold.js';
import { cut, plural } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { KindTag, Loading, Problem, StatusBadge } from '../ui/parts.js';
import { Panel } from './panel.js';
import { SpanEvents } from './span-events.js';
import { SpanFigures } from './span-figures.js';

interface Props {
  span: Span;
  /** The model call before it, against which its input is compared. */
  previous: Span | undefined;
  notes: SpanNotes | undefined;
  /** Whether the search has found its text in this span. */
  isMatch: boolean;
}

/** Some producers, such as Chimera, tell what a model said only as the text of the turn around the call. */
function WithoutMessages({ span }: { span: Span }) {
  const found = useQuery(SpanTextDocument, { id: span.id }, { revision: span.end?.id }).data?.span;
  const ofTurn = span.kind === 'MODEL' && found?.parent?.kind === 'TURN' && found.parent.text;
  const text = found?.text || ofTurn;
  return (
    <>
      {span.kind === 'MODEL' && (
        <p class="notice">
          The producer has sent no messages for this call.{ofTurn && ' This is the text of its turn.'}
        </p>
      )}
      {text && <Output messages={[answerOf(text)]} streaming={false} />}
      <SpanEvents span={span} />
    </>
  );
}

function Content(props: { span: Span; input: SpanInputQuery; output: SpanOutputQuery; isMatch: boolean }) {
  const { span, input, output, isMatch } = props;
  if (!input.span || !output.span) return null;
  const { input: given, arguments: args } = input.span;
  const { output: said, result, children } = output.span;
  const answer = inTurns(said, children?.nodes.map(({ text }) => text) ?? []);
  const running = span.status === 'RUNNING';
  // An operation may return more than its answer, such as the documents that it retrieved.
  const showsResult =
    result !== null && (answer.length === 0 || (span.kind === 'OPERATION' && structureOf(result)));
  if (given.length + answer.length === 0 && args === null && !showsResult) {
    return <WithoutMessages span={span} />;
  }
  // The search also looks in what only the raw events show, such as a trace's attributes.
  const hidesMatch = isMatch && !contains([input.span, output.span], currentNeedle());
  return (
    <>
      {given.length > 0 && (
        <Input messages={given} previous={input.previous?.input} hasOutput={answer.length > 0} />
      )}
      {given.length === 0 && args !== null && <JsonCard title="Arguments" value={args} />}
      {answer.length > 0 && <Output messages={answer} streaming={running} />}
      {showsResult && <JsonCard title="Result" value={result} />}
      {span.kind === 'MODEL' && answer.length === 0 && !showsResult && !output.span.error && (
        <p class="notice">
          {running ? 'Waiting for the answer…' : 'The producer has sent no answer for this call.'}
        </p>
      )}
      {hidesMatch && <SpanEvents span={span} />}
    </>
  );
}

/** How a model was called. It is the same for most calls of a run, so it is folded. */
function Setup({ settings, toolDefinitions: tools }: NonNullable<SpanInputQuery['span']>) {
  return (
    <>
      {settings !== null && (
        <Fold title="Settings" preview={cut(JSON.stringify(settings), 200)} content={settings}>
          <JsonCard title="Settings" value={settings} />
        </Fold>
      )}
      {tools !== null && (
        <Fold
          title={Array.isArray(tools) ? `${plural(tools.length, 'tool')} offered` : 'Tools offered'}
          content={tools}
        >
          <JsonCard title="Tool definitions" value={tools} />
        </Fold>
      )}
    </>
  );
}

function Tabs({ raw }: { raw: boolean }) {
  return (
    <nav class="tabs">
      <button type="button" aria-current={!raw} onClick={() => setParams({ raw: null })}>
        Content
      </button>
      <button type="button" aria-current={raw} onClick={() => setParams({ raw: 'yes' })}>
        Raw events
      </button>
      {!raw && <MarkdownSwitch />}
    </nav>
  );
}

export function SpanInspector({ span, previous, notes, isMatch }: Props) {
  const { id, runId, kind } = span;
  const input = useQuery(
    SpanInputDocument,
    { id, previous: previous?.id ?? '', hasPrevious: previous !== undefined },
    { revision: `${span.start.cursor} ${span.end?.id} ${notes?.omissions}` },
  );
  // Text grows without the span changing, so it is read again whenever its run does.
  const output = useQuery(
    SpanOutputDocument,
    { id, holdsCalls: kind !== 'MODEL' && kind !== 'TOOL' },
    {
      restMs: span.status === 'RUNNING' ? 100 : 2000,
      follow: (watch, refresh) => watch.subscribe(ActivityDocument, { filter: { id: runId } }, refresh),
    },
  );
  const [raw, problem] = [Boolean(route.params.raw), input.error ?? output.error];
  const failure = output.data?.span?.error;
  const title = (
    <>
      <KindTag kind={kind} />
      <span class="clip" title={span.name}>
        {span.name}
      </span>
      <StatusBadge status={span.status} />
      {kind !== 'AGENT' && span.agentName && <small class="agent">by {span.agentName}</small>}
    </>
  );
  return (
    <Panel param="span" title={title}>
      <SpanFigures span={span} outcome={output.data?.span} />
      <Tabs raw={raw} />
      <Problem error={problem} />
      {failure && (
        <section class="problem" aria-label="Error">
          <LongText text={failure} as="code" />
        </section>
      )}
      {span.status !== 'FAILED' &&
        notes?.errors.map((error) => (
          <a key={error.id} class="problem" href={hrefWith({ event: error.id })}>
            {error.summary}
          </a>
        ))}
      {input.data?.span?.omissions.map((omission) => (
        <p key={omission} class="notice omission">
          <Icon name="warning" label="Left out" />
          {omission}
        </p>
      ))}
      {raw && <SpanEvents span={span} />}
      {!raw && input.data?.span && <Setup {...input.data.span} />}
      {!raw && input.data && output.data && (
        <Content span={span} input={input.data} output={output.data} isMatch={isMatch} />
      )}
      {!raw && !(input.data && output.data) && !problem && <Loading />}
      <GraphiQLLink document={SpanDocument} variables={{ id }} />
    </Panel>
  );
}
