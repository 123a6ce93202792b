import { LiveAnswer } from '../data/live-answer.js';
import { hrefWith, openRun, route } from '../data/route.js';
import { useQuery } from '../data/use-query.js';
import { useWatch, type Watch } from '../data/watch.js';
import {
  EventDetailsDocument,
  RunGrowthDocument,
  SpanDocument,
  SpanOutcomeDocument,
} from '../generated/graphql.js';
import type { Span } from '../runs/span-tree.js';
import { cost, duration, fullTime, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Facts, Problem, StatusBadge } from '../ui/parts.js';
import { Fields, LongText, Panel } from './panel.js';

/** A span's text grows without the span changing, so it is read again whenever its run does. */
function followOutcome(watch: Watch, { id, runId }: Span) {
  return new LiveAnswer(watch, {
    restMs: 100,
    ask: () => watch.query(SpanOutcomeDocument, { id }),
    follow: (after, refresh) => watch.subscribe(RunGrowthDocument, { id: runId, after }, refresh),
  });
}

/** The details of a span's start or end, without any that `shown` repeats. */
function Boundary({ title, id, shown }: { title: string; id: string; shown: unknown[] }) {
  const { data, error } = useQuery(EventDetailsDocument, { id });
  return (
    <section>
      <h3>
        {title}
        <a href={hrefWith({ event: id })}>Event and chain</a>
      </h3>
      <Problem error={error} />
      <Fields of={data?.event?.details} except={shown} />
    </section>
  );
}

export function SpanInspector({ span }: { span: Span }) {
  const [{ data }, watch] = useWatch((watch) => followOutcome(watch, span), [span.id]);
  const outcome = data?.span;
  const { inputTokens, outputTokens } = outcome?.usage ?? {};
  const { totalTokens, cost: spent } = span.usage;
  const split = inputTokens != null && outputTokens != null && (
    <small>
      {whole(inputTokens)} in, {whole(outputTokens)} out
    </small>
  );
  const shown = [outcome?.text, outcome?.error].filter(Boolean);
  const title = (
    <>
      <span class={`kind ${span.kind}`}>{span.kind.toLowerCase()}</span>
      <span class="clip">{span.name}</span>
    </>
  );
  return (
    <Panel param="span" title={title}>
      <Problem error={watch.error} />
      <Facts
        class="facts"
        of={{
          Status: <StatusBadge status={span.status} />,
          Started: fullTime(span.startedAt),
          Duration: span.durationMs !== null && duration(span.durationMs),
          Agent: outcome?.agentName,
          Tokens: totalTokens !== null && [whole(totalTokens), ' ', split],
          Cost: spent !== null && cost(spent),
          Run: span.runId !== route.params.run && <a href={hrefWith(openRun(span.runId))}>{span.runId}</a>,
        }}
      />
      {outcome?.error && (
        <section aria-label="Error">
          <h3>Error</h3>
          <LongText text={outcome.error} class="prose boxed problem" />
        </section>
      )}
      {outcome?.text && (
        <section aria-label="Text">
          <h3>Text</h3>
          <LongText text={outcome.text} class="prose boxed" streaming={span.status === 'RUNNING'} />
        </section>
      )}
      <Boundary title="Start" id={span.id} shown={[]} />
      {span.end && <Boundary key={span.end.id} title="End" id={span.end.id} shown={shown} />}
      <GraphiQLLink document={SpanDocument} variables={{ id: span.id }} />
    </Panel>
  );
}
