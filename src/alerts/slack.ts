import { asText } from '../core/json.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import { RULE_MATCHED } from '../events/roles.js';
import { summarize } from '../events/summary.js';
import type { WebhookMessage } from './message.js';

/** Slack refuses a section of over 3,000 characters, and escaping can make a text five times as long. */
const LINE_LENGTH = 500;
const SECTION_LENGTH = 3000;

const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Slack reads `<…>` as a link or a mention, even where formatting is off. */
const escaped = (text: string) => text.replace(/[&<>]/g, (character) => ESCAPES[character] as string);

/** On one line, so that an event's text cannot pass for another line of the message. */
function line(text: string): string {
  const cut = text.length > LINE_LENGTH ? `${[...text.slice(0, LINE_LENGTH)].slice(0, -1).join('')}…` : text;
  return escaped(cut.replace(/\s+/g, ' '));
}

function linesOf({ event, run }: WebhookMessage, project: string): string[] {
  // Several projects may post to one channel.
  const where = project === DEFAULT_PROJECT ? '' : `[${project}] `;
  const isMatch = event.type === RULE_MATCHED;
  const cost = run?.totalUsage.cost;
  const facts = run && [
    run.status.toLowerCase(),
    cost == null ? '' : `$${Number(cost.toPrecision(3))}${run.totalUnpriced > 0 ? '+' : ''}`,
    run.agentNames.join(', '),
    `run ${run.id}`,
  ];
  const lines = [
    where + (isMatch ? `A run matched the rule ${asText(event.details.rule ?? '')}` : event.type),
    isMatch ? '' : summarize(event.details),
    run?.title && `Request: ${run.title}`,
    run?.error && `Error: ${run.error}`,
    facts?.filter(Boolean).join(' · '),
  ];
  return lines.flatMap((each) => (each?.trim() ? line(each) : []));
}

/** A message for one of Slack's incoming webhooks. All that comes from events is plain text. */
export function slackMessage(message: WebhookMessage, project: string): object {
  const lines = linesOf(message, project);
  const link = message.url && `<${escaped(message.url)}|Open in Eventail>`;
  const texts = [
    ...lines.map((text) => ({ type: 'plain_text', text, emoji: false })),
    ...(link && link.length <= SECTION_LENGTH ? [{ type: 'mrkdwn', text: link, verbatim: true }] : []),
  ];
  return {
    // Slack shows this in notifications, in place of the blocks.
    text: lines.join('\n'),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: texts.map((text) => ({ type: 'section', text })),
  };
}
