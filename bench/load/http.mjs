import { Agent, request } from 'node:http';

// The timeout lets go of idle connections before the server does, which could otherwise cut a request.
const agent = new Agent({ keepAlive: true, timeout: 4000 });

/** Posts text to a server on loopback and returns its answer, parsed if it is JSON. Any status but 200 is an error. */
export function post({ port, token, project }, path, body, type = 'application/json') {
  return new Promise((resolve, reject) => {
    const options = {
      host: '127.0.0.1',
      port,
      path: project ? `/p/${project}${path}` : path,
      agent,
      method: 'POST',
      headers: { 'content-type': type, ...(token && { authorization: `Bearer ${token}` }) },
    };
    const onResponse = (response) => {
      let text = '';
      response.setEncoding('utf8').on('error', reject);
      response.on('data', (chunk) => {
        text += chunk;
      });
      response.on('end', () => {
        if (response.statusCode === 200) resolve(type.endsWith('protobuf') ? text : JSON.parse(text));
        else reject(new Error(`POST ${path} answered ${response.statusCode}: ${text.slice(0, 500)}`));
      });
    };
    request(options, onResponse).on('error', reject).end(body);
  });
}

/** Runs an operation and returns its data. `variables` is JSON text, so that events need no serialising. */
export async function graphql(server, query, variables = '{}') {
  const body = `{"query":${JSON.stringify(query)},"variables":${variables}}`;
  const { data, errors } = await post(server, '/graphql', body);
  if (errors) throw new Error(`The operation failed: ${errors[0].message}`);
  return data;
}
