import { href } from '../data/route.js';
import { session } from '../data/session.js';

export function Welcome() {
  const url = new URL('.', location.href).href;
  const token = session.hasToken ? ' \\\n  -H "Authorization: Bearer $EVENTAIL_TOKEN"' : '';
  const curl = `curl '${url}events?runId=hello&agentName=greeter'${token} \\
  -H 'Content-Type: application/json' -d '[
    {"type": "agent_start", "message": "Say hello"},
    {"type": "agent_complete", "response": "Hello!"}
  ]'`;
  return (
    <main class="centered">
      <div class="welcome">
        <h1>No runs yet</h1>
        <p>
          Events that share a run id appear here as they are published. Those without one are in the{' '}
          <a href={href('tail')}>live tail</a>.
        </p>
        <h2>Publish a run</h2>
        <pre>{curl}</pre>
        <h2>Import a recording</h2>
        <pre>npx eventail import events.jsonl --url {url.slice(0, -1)}</pre>
        <h2>Or restart with simulated agents</h2>
        <pre>npx eventail serve --demo</pre>
      </div>
    </main>
  );
}
