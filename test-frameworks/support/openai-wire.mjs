// OpenAI's two APIs. Each reads a request, and writes an answer whole or as pairs of an event and whether it is a word.
// Every call uses 1,000 input tokens, 600 of them cached, and 100 output tokens, 40 of them reasoning.

const wordsOf = (text = '') => text.match(/\S+\s*/g) ?? [];
const textOf = (content) =>
  typeof content === 'string' ? content : content.map((part) => part.text).join('');

function lastTurn(messages) {
  const at = messages.findLastIndex(({ role }) => role === 'user');
  return [textOf(messages[at].content), messages.slice(at + 1)];
}

const CHAT_USAGE = {
  prompt_tokens: 1000,
  completion_tokens: 100,
  total_tokens: 1100,
  prompt_tokens_details: { cached_tokens: 600 },
  completion_tokens_details: { reasoning_tokens: 40 },
};

const chatCalls = (calls) =>
  calls.map(({ id, ...call }, index) => ({ index, id, type: 'function', function: call }));
const finishReason = (calls) => (calls.length > 0 ? 'tool_calls' : 'stop');

export const chatCompletions = {
  read({ messages, tools = [] }) {
    const [text, later] = lastTurn(messages);
    const called = later.flatMap((message) => message.tool_calls ?? []).map((call) => call.function.name);
    return { text, called, tools: tools.map((tool) => tool.function.name) };
  },
  whole({ id, model, text, calls }) {
    const message = {
      role: 'assistant',
      content: text ?? null,
      ...(!text && { tool_calls: chatCalls(calls) }),
    };
    const choices = [{ index: 0, message, finish_reason: finishReason(calls) }];
    return { id, model, object: 'chat.completion', created: 1, choices, usage: CHAT_USAGE };
  },
  *stream({ id, model, text, reasoning, calls }) {
    const envelope = { id, model, object: 'chat.completion.chunk', created: 1 };
    const chunk = (delta, finish_reason = null) => ({
      ...envelope,
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield [chunk({ role: 'assistant', content: '' })];
    for (const word of wordsOf(reasoning)) yield [chunk({ reasoning_content: word })];
    for (const word of wordsOf(text)) yield [chunk({ content: word }), true];
    for (const call of chatCalls(calls)) yield [chunk({ tool_calls: [call] })];
    yield [chunk({}, finishReason(calls))];
    yield [{ ...envelope, choices: [], usage: CHAT_USAGE }];
    yield ['[DONE]'];
  },
};

export const responses = {
  read({ input, tools = [] }) {
    const [text, later] = lastTurn(typeof input === 'string' ? [{ role: 'user', content: input }] : input);
    return { text, called: later.map((item) => item.name), tools: tools.map((tool) => tool.name) };
  },
  whole({ id, model, text, reasoning, calls, source }) {
    const status = 'completed';
    const annotations = source ? [{ type: 'url_citation', start_index: 0, end_index: 5, ...source }] : [];
    const content = [{ type: 'output_text', text, annotations }];
    const output = [
      source && {
        type: 'web_search_call',
        id: `ws_${id}`,
        status,
        action: { type: 'search', query: 'Porto' },
      },
      reasoning && {
        type: 'reasoning',
        id: `rs_${id}`,
        summary: [{ type: 'summary_text', text: reasoning }],
      },
      text && { type: 'message', id: `msg_${id}`, role: 'assistant', status, content },
      ...calls.map((call) => ({
        ...call,
        type: 'function_call',
        id: `fc_${call.id}`,
        call_id: call.id,
        status,
      })),
    ];
    const usage = {
      input_tokens: 1000,
      output_tokens: 100,
      total_tokens: 1100,
      input_tokens_details: { cached_tokens: 600 },
      output_tokens_details: { reasoning_tokens: 40 },
    };
    return { id, model, object: 'response', created_at: 1, status, output: output.filter(Boolean), usage };
  },
  *stream(answer) {
    const response = this.whole(answer);
    yield [
      { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
    ];
    for (const [output_index, item] of response.output.entries()) {
      const place = { output_index, item_id: item.id, content_index: 0, summary_index: 0 };
      const emptied = {
        message: { content: [] },
        reasoning: { summary: [] },
        function_call: { arguments: '' },
      };
      yield [{ type: 'response.output_item.added', output_index, item: { ...item, ...emptied[item.type] } }];
      for (const delta of wordsOf(item.summary?.[0].text))
        yield [{ type: 'response.reasoning_summary_text.delta', ...place, delta }];
      // A citation comes in the middle of its text.
      const annotations = [...(item.content?.[0].annotations ?? [])];
      for (const delta of wordsOf(item.content?.[0].text)) {
        yield [{ type: 'response.output_text.delta', ...place, delta }, true];
        for (const annotation of annotations.splice(0))
          yield [
            { type: 'response.output_text.annotation.added', ...place, annotation_index: 0, annotation },
          ];
      }
      if (item.arguments)
        yield [{ type: 'response.function_call_arguments.delta', ...place, delta: item.arguments }];
      yield [{ type: 'response.output_item.done', output_index, item }];
    }
    yield [{ type: 'response.completed', response }];
  },
};
