import { asText, isObject } from '../core/json.js';
import { zoneOffset } from '../core/time-zone.js';
import type { AgentEvent } from './event.js';

/** An event as text, in Bedrock Swarm's layout. The zone is the process's unless one is given. */
export function formatEvent(event: AgentEvent, timeZone?: string): string {
  const millis = Math.floor(event.timestamp / 1000);
  const time = new Date(millis + zoneOffset(millis, timeZone)).toISOString().slice(11, 23);
  const agent = event.agentName === null ? '' : ` - Agent: ${event.agentName}`;
  const lines = [`[${time}] ${event.type.toUpperCase()}${agent}`];
  const addSection = (title: string, values: AgentEvent['details']) => {
    lines.push(`  ${title}:`);
    for (const [key, value] of Object.entries(values)) lines.push(`    ${key}: ${asText(value)}`);
  };
  for (const [key, value] of Object.entries(event.details)) {
    if (isObject(value)) addSection(key, value);
    else lines.push(`  ${key}: ${asText(value)}`);
  }
  if (Object.keys(event.metadata).length > 0) addSection('Metadata', event.metadata);
  return lines.join('\n');
}

export function formatEvents(events: readonly AgentEvent[], timeZone?: string): string {
  return events.map((event) => formatEvent(event, timeZone)).join('\n\n');
}
