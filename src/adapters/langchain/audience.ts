// What LangChain and LangGraph keep from the user's stream, and so what is internal.

/** Models and chains with one of these tags are left out of `streamMode: 'messages'`. */
const UNSTREAMED_TAGS = ['nostream', 'langsmith:nostream'];
const MIDDLEWARE_NODE = /\.(?:before|after)_(?:agent|model)$/;

/** Another handler of the same call. Those that make models stream have one of the two flags. */
export interface OtherHandler {
  name: string;
  lc_prefer_streaming?: boolean;
  lc_prefer_chat_model_stream_events?: boolean;
  /** Only the handler of `streamMode: 'messages'` has it. */
  namespaceOptions?: { subgraphs?: boolean };
}

/** What the caller of an outermost graph is sent while it runs. */
export interface Audience {
  streams: boolean;
  /** Whether it is sent the text of the graphs inside it too. */
  hearsSubgraphs: boolean;
}

export function audienceOf(handlers: OtherHandler[]): Audience {
  const streaming = handlers.filter(
    (each) => each.lc_prefer_streaming || each.lc_prefer_chat_model_stream_events,
  );
  const withholds = ({ namespaceOptions }: OtherHandler) => namespaceOptions && !namespaceOptions.subgraphs;
  return { streams: streaming.length > 0, hearsSubgraphs: !streaming.some(withholds) };
}

export function isUnstreamed(tags: string[] | undefined): boolean {
  return tags?.some((tag) => UNSTREAMED_TAGS.includes(tag)) ?? false;
}

/** Whether a node is a hook of an agent's middleware, such as a guard or a summary. */
export function isMiddleware(node: string | undefined): boolean {
  return MIDDLEWARE_NODE.test(node ?? '');
}
