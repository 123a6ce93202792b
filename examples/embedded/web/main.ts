import { NewRefundsDocument, PastRefundsDocument, type RefundFragment } from '../generated/graphql.js';
import { apollo } from './apollo.js';

const list = document.querySelector('ul') as HTMLUListElement;
const problem = document.querySelector('output') as HTMLOutputElement;
const form = document.querySelector('#refund') as HTMLFormElement;

/** `__typename` narrows the payload to the fields of that event type. */
function describe(payload: RefundFragment['payload']): string {
  switch (payload.__typename) {
    case 'RefundRequestedEvent':
      return `Order ${payload.orderId}: you asked for a refund (${payload.reason}).`;
    case 'RefundIssuedEvent':
      return `Order ${payload.orderId}: $${(payload.cents / 100).toFixed(2)} is on its way.`;
    default:
      return 'Something else happened.';
  }
}

function show({ id, payload, run }: RefundFragment): void {
  // After a broken connection, the last events may come again.
  if (document.getElementById(id)) return;
  const link = Object.assign(document.createElement('a'), { id, textContent: describe(payload) });
  if (run?.ticketUrl) link.href = run.ticketUrl;
  list.appendChild(document.createElement('li')).append(link);
}

function showProblem({ message }: { message: string }): void {
  problem.textContent = message;
}

async function follow(): Promise<void> {
  const { data } = await apollo.query({ query: PastRefundsDocument, fetchPolicy: 'no-cache' });
  if (!data) return;
  form.hidden = false;
  data.events.nodes.forEach(show);
  const variables = { after: data.events.headCursor };
  apollo
    .subscribe({ query: NewRefundsDocument, variables, fetchPolicy: 'no-cache' })
    .subscribe(({ data, error }) => {
      if (data) show(data.events);
      if (error) showProblem(error);
    });
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  const response = await fetch('/refunds', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
  });
  showProblem({ message: response.ok ? '' : response.statusText });
});

follow().catch(showProblem);
