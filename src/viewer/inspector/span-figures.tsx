import { hrefWith, openRun, route } from '../data/route.js';
import type { SpanOutputQuery } from '../generated/graphql.js';
import type { Span } from '../runs/span-tree.js';
import { cut, duration, eventTime, shortId, whole } from '../ui/format.js';
import { Cost, Facts } from '../ui/parts.js';

/** A count of tokens, with the part of it that is worth telling. */
function tokens(count: number | null | undefined, part: number | null | undefined, name: string) {
  if (count == null) return null;
  return (
    <>
      {whole(count)} {part ? <small>{`${whole(part)} ${name}`}</small> : null}
    </>
  );
}

export function SpanFigures({ span, outcome }: { span: Span; outcome: SpanOutputQuery['span'] | undefined }) {
  const usage = outcome?.usage;
  const isSplit = usage && (usage.inputTokens !== null || usage.outputTokens !== null);
  return (
    <Facts
      class="figures"
      of={{
        Started: eventTime(span.startedAt),
        Duration: span.durationMs !== null && duration(span.durationMs),
        'First token': outcome?.firstTokenMs != null && duration(outcome.firstTokenMs),
        'Finish reason': outcome?.finishReason && cut(outcome.finishReason, 40),
        'Tokens in': tokens(usage?.inputTokens, usage?.cachedInputTokens, 'cached'),
        'Tokens out': tokens(usage?.outputTokens, usage?.reasoningTokens, 'reasoning'),
        Tokens: usage && !isSplit && span.usage.totalTokens !== null && whole(span.usage.totalTokens),
        Cost: span.usage.cost !== null && <Cost of={span.usage} />,
        'Delegate run': span.runId !== route.params.run && (
          <a href={hrefWith(openRun(span.runId))}>{shortId(span.runId)}</a>
        ),
      }}
    />
  );
}
