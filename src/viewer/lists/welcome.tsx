import { href } from '../data/route.js';
import { SERVER_URL, session } from '../data/session.js';
import { CopyButton } from '../text/copy-button.js';

function Command({ title, text }: { title: string; text: string }) {
  return (
    <>
      <h2>
        {title}
        <CopyButton value={text} label="command" />
      </h2>
      <pre>{text}</pre>
    </>
  );
}

/** Each command works as it is printed, beside the server that shows it. */
export function Welcome() {
  if (!session.access) return null;
  // A command has no cookies, so a page that is signed in needs a key for it too.
  const needsKey = session.access.kind !== 'OPEN';
  const url = SERVER_URL.slice(0, -1);
  const demoPort = (Number(location.port) || 4000) + 1;
  const header = needsKey ? ' \\\n  -H "Authorization: Bearer $EVENTAIL_TOKEN"' : '';
  const otelHeader = needsKey
    ? '\nexport OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$EVENTAIL_TOKEN"'
    : '';
  return (
    <div class="centered covering">
      <div class="welcome">
        <h1>No runs yet</h1>
        <p>
          Events that share a run id appear here as they are published. Those without one are in the{' '}
          <a href={href('tail')}>live tail</a>.
          {needsKey && ' First set EVENTAIL_TOKEN to a key with the permission PUBLISH.'}
        </p>
        {session.access.kind === 'OWNER' && (
          <Command
            title="Make that key, while EVENTAIL_TOKEN holds the server's token"
            text={`key=$(npx eventail keys create first-agent --can publish \\
  --url '${url}') && export EVENTAIL_TOKEN=$key`}
          />
        )}
        <Command
          title="Publish a run"
          text={`curl '${url}/events?runId=hello&agentName=greeter'${header} \\
  -H 'Content-Type: application/json' -d '[
    {"type": "agent_start", "message": "Say hello"},
    {"type": "agent_complete", "response": "Hello!"}
  ]'`}
        />
        <Command
          title="Send your agent's OpenTelemetry here"
          text={`export OTEL_EXPORTER_OTLP_ENDPOINT='${url}'${otelHeader}`}
        />
        <Command
          title="Import a recording, such as this one"
          text={`echo '{"type": "agent_start", "run_id": "recorded", "message": "From a file"}' > example.jsonl
npx eventail import example.jsonl --url '${url}'`}
        />
        <Command
          title="Or watch simulated agents, on a second server"
          text={`${needsKey ? 'env -u EVENTAIL_TOKEN ' : ''}npx eventail serve --demo --port ${demoPort}`}
        />
      </div>
    </div>
  );
}
