import { useMemo } from 'preact/hooks';
import { hrefWith, openRun, route } from '../data/route.js';
import { useQuery } from '../data/use-query.js';
import { EventDetailsDocument, SpanDocument } from '../generated/graphql.js';
import type { Span } from '../runs/span-tree.js';
import { cost, duration, fullTime, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Facts, KindTag, Problem, StatusBadge } from '../ui/parts.js';
import { Fields, LongText, Panel } from './panel.js';
import { useOutcome } from './use-outcome.js';

const NOTHING = {};

function useDetails(id: string) {
  const { data, error } = useQuery(EventDetailsDocument, { id });
  return { id, error, details: (data?.event?.details ?? NOTHING) as Record<string, unknown> };
}

function Boundary({ title, id, error, details }: { title: string } & ReturnType<typeof useDetails>) {
  return (
    <section aria-label={title}>
      <h3>
        {title}
        <a href={hrefWith({ event: id })}>Event and chain</a>
      </h3>
      <Problem error={error} />
      <Fields of={details} />
    </section>
  );
}

/** Ends repeat much of their starts, and hold the span's text or error. This shows only what is new. */
function End({
  id,
  start,
  text,
  error,
}: {
  id: string;
  start: Record<string, unknown>;
  text: unknown;
  error: unknown;
}) {
  const end = useDetails(id);
  const news = useMemo(() => {
    const isNew = ([key, value]: [string, unknown]) =>
      !(value && [text, error].includes(value)) && JSON.stringify(value) !== JSON.stringify(start[key]);
    return Object.fromEntries(Object.entries(end.details).filter(isNew));
  }, [end.details, start, text, error]);
  return <Boundary title="End" {...end} details={news} />;
}

export function SpanInspector({ span }: { span: Span }) {
  const { outcome, error } = useOutcome(span);
  const start = useDetails(span.id);
  const { inputTokens, outputTokens } = outcome?.usage ?? {};
  const { totalTokens, cost: spent } = span.usage;
  const split = inputTokens != null && outputTokens != null && (
    <small>
      ({whole(inputTokens)} in, {whole(outputTokens)} out)
    </small>
  );
  const title = (
    <>
      <KindTag kind={span.kind} />
      <span class="clip">{span.name}</span>
    </>
  );
  return (
    <Panel param="span" title={title}>
      <Problem error={error} />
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
      <Boundary title="Start" {...start} />
      {span.end && (
        <End
          key={span.end.id}
          id={span.end.id}
          start={start.details}
          text={outcome?.text}
          error={outcome?.error}
        />
      )}
      <GraphiQLLink document={SpanDocument} variables={{ id: span.id }} />
    </Panel>
  );
}
