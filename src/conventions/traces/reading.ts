import { type JsonObject, type JsonValue, setKey } from '../../core/json.js';
import { shortName } from '../../events/short-name.js';
import { labelText, tagLabels } from '../labels.js';
import { findMessages, findUserText, INNER_OUTPUT, INPUT, OUTPUT } from '../messages/find-messages.js';
import { afterUser, assistantText, type Message, type Part } from '../messages/message.js';
import { plainResult, readParts } from '../messages/parts.js';
import { finishReasonIn, settingsIn, toolList, toolsIn } from '../model-call.js';
import type { OwnConventions } from '../own-conventions.js';
import { PRODUCERS } from '../producers/index.js';
import type { ContentField, Field, NameField, Producer, Source, TraceKind } from '../producers/producer.js';
import { guessedContent, isGeneral, unknown } from '../producers/unknown.js';
import { type Usage, withUnreportedThinking } from '../usage.js';
import { amountOf, nameOf, opensLikeJson, parsed, type Value } from '../values.js';
import { spanUsage } from './span-usage.js';
import type { TraceSpan } from './trace-span.js';

/** What applications call these in a producer's bag of metadata. */
const IN_METADATA: Partial<Record<NameField, string[]>> = {
  thread: ['sessionId', 'session_id', 'threadId', 'thread_id', 'conversationId', 'conversation_id'],
  user: ['user', 'userId', 'user_id'],
  release: ['release'],
  environment: ['environment'],
};

/** The longest agent name or thread id that an event takes under the default limits. */
const NAME_LENGTH = 1024;

/** Producers write these where they have no value. Two calls with the id "<not specified>" are not one call. */
function realName(value: Value): string | undefined {
  return value === '<not specified>' || value === 'unknown' ? undefined : nameOf(value);
}

/** Where a provider gave no model or id, some producers write one of these. */
function realId(value: Value): string | undefined {
  return value === 'none' || value === 'None' || value === 'N/A' ? undefined : realName(value);
}

const IDS: Field[] = ['model', 'responseModel', 'responseId', 'callId'];

const NO_SOURCES: Source[] = [];

/** One span as its producers read it. Each value is worked out only when it is asked for. */
export class Reading {
  readonly span: TraceSpan;
  readonly conventions: OwnConventions | undefined;
  readonly producers: Producer[];
  readonly kind: TraceKind;
  /** No producer knows it, so the fallback reads it. */
  readonly isGuessed: boolean;
  readonly #names = new Map<NameField, string | undefined>();
  #metadata: JsonObject | undefined;
  #usage: Usage | undefined;
  #inputText: string | null | undefined;
  #outputText: string | null | undefined;

  /** `kind` is for a part of a span that has no attributes to tell it by. */
  constructor(span: TraceSpan, conventions: OwnConventions | undefined, kind?: TraceKind) {
    this.span = span;
    this.conventions = conventions;
    this.producers = (conventions?.producers ?? PRODUCERS).filter((producer) => producer.recognizes(span));
    const told = kind ?? this.ask((producer) => producer.kind?.(span));
    this.isGuessed = !told && !this.producers.some((producer) => producer.knows?.(span) ?? true);
    if (this.isGuessed) this.producers.push(unknown);
    this.kind = told ?? (this.isGuessed ? unknown.kind?.(span) : undefined) ?? 'operation';
  }

  /** The first answer that one of the span's producers gives. */
  ask<Answer>(question: (producer: Producer) => Answer | undefined): Answer | undefined {
    for (const producer of this.producers) {
      const answer = question(producer);
      if (answer !== undefined) return answer;
    }
    return undefined;
  }

  /** The first of a field's sources that `convert` can use. What does not fit is passed over. */
  #first<Result>(
    field: Field,
    convert: (value: Value) => Result | undefined,
    parse = false,
  ): Result | undefined {
    const { span, kind } = this;
    for (const { sources } of this.producers) {
      for (const source of sources[field] ?? NO_SOURCES) {
        const value =
          typeof source !== 'string' ? source(span, kind) : parse ? span.json(source) : span.get(source);
        const result = value == null ? undefined : convert(value);
        if (result !== undefined) return result;
      }
    }
    return undefined;
  }

  /** What each of a field's sources holds. */
  #all(field: Field): Value[] {
    const { span, kind } = this;
    return this.producers
      .flatMap(({ sources }) => sources[field] ?? [])
      .map((source) => (typeof source === 'string' ? span.json(source) : source(span, kind)));
  }

  name(field: NameField): string | undefined {
    if (!this.#names.has(field)) this.#names.set(field, this.#findName(field));
    return this.#names.get(field);
  }

  #findName(field: NameField): string | undefined {
    const aliases = IN_METADATA[field];
    return (
      this.#first(field, IDS.includes(field) ? realId : realName) ??
      aliases?.map((key) => nameOf(this.metadata[key])).find(Boolean)
    );
  }

  /** The conventions name a span by its operation and then its subject: "execute_tool search". */
  get #subject(): string {
    return this.span.name.replace(
      /^(?:invoke_agent|execute_tool|tools\/call|chat|generate_content|embeddings) (?=.)/,
      '',
    );
  }

  /** The model that was asked for, else the one that answered. */
  get model(): string | undefined {
    return this.name('model') ?? this.name('responseModel');
  }

  /** Whether it is a call to an embedding model, which such models say in their names. */
  get embeds(): boolean {
    return this.kind === 'model' && /embed/i.test(`${this.span.name} ${this.model}`);
  }

  /** The name of the tool, model or operation. */
  get subject(): string | undefined {
    if (this.kind === 'agent') return undefined;
    if (this.kind === 'operation')
      return shortName(this.name('operation') ?? '', NAME_LENGTH) || this.span.name;
    const named = this.kind === 'tool' ? this.name('tool') : this.model;
    return shortName(named ?? this.#subject, NAME_LENGTH);
  }

  get agent(): string | null {
    const name = this.name('agent') ?? (this.kind === 'agent' ? this.#subject : '');
    return shortName(name, NAME_LENGTH) || null;
  }

  get thread(): string | null {
    return shortName(this.name('thread') ?? '', NAME_LENGTH) || null;
  }

  /** The application's own metadata, without what frameworks add to it. */
  get metadata(): JsonObject {
    if (this.#metadata) return this.#metadata;
    const metadata: JsonObject = {};
    for (const producer of this.producers) {
      if (!producer.metadata) continue;
      for (const [key, value] of Object.entries(producer.metadata(this.span) ?? {})) {
        const text = labelText(value);
        // Exporters write an object in the metadata as JSON text.
        if (text === undefined || opensLikeJson(text) || Object.hasOwn(metadata, key)) continue;
        if (!this.producers.some((each) => this.#isPlumbing(each, key))) setKey(metadata, key, value);
      }
    }
    this.#metadata = metadata;
    return metadata;
  }

  /** Its tags, and its metadata without the key that names the thread, which a run has as its own field. */
  get labels(): JsonObject {
    const namesThread = (key: string) =>
      IN_METADATA.thread?.includes(key) && nameOf(this.metadata[key]) === this.name('thread');
    const labels: JsonObject = {};
    for (const [key, value] of Object.entries(this.metadata))
      if (!namesThread(key)) setKey(labels, key, value);
    return Object.assign(labels, this.#first('tags', tagLabels, true));
  }

  #isPlumbing({ plumbing, modelPlumbing }: Producer, key: string): boolean | undefined {
    return plumbing?.test(key) || (this.kind === 'model' && modelPlumbing?.(this.span, key));
  }

  get usage(): Readonly<Usage> {
    this.#usage ??= this.#findUsage();
    return this.#usage;
  }

  #findUsage(): Usage {
    const { span, kind } = this;
    const usage = spanUsage(span, kind, this.producers, this.isGuessed);
    if (kind !== 'model') return usage;
    usage.tier ??= this.name('tier') ?? this.name('askedTier');
    return withUnreportedThinking(usage, () => this.model);
  }

  /**
   * Whether it may hide model calls, unless some are traced inside it. That is so if no producer knows it and the
   * fallback made nothing of it, or if its producer says that it needs a model.
   */
  get isUnread(): boolean {
    const { span, kind } = this;
    if (this.isGuessed) return kind === 'operation' && !isGeneral(span);
    return this.producers.some((each) => each.needsModel?.(span, kind));
  }

  /** What it was given or gave back, as that was recorded. */
  recorded(side: 'input' | 'output'): Value {
    const { span, kind } = this;
    const own = this.producers.flatMap(({ recorded }) => recorded?.[side] ?? []);
    const values = own.map((source) => (typeof source === 'string' ? span.json(source) : source(span, kind)));
    return [...values, guessedContent[side](span)].find((value) => value != null);
  }

  get firstTokenMs(): number | undefined {
    return this.#first('firstTokenMs', amountOf);
  }

  #messages(field: ContentField, read: (value: Value) => Message[]): Message[] {
    if (this.kind === 'tool') return [];
    const some = (messages: Message[]) => (messages.length > 0 ? messages : undefined);
    return this.#first(field, (value) => some(read(value)), true) ?? [];
  }

  /** The messages that it was given. The system prompt is in `system` if the producer keeps it apart. */
  get input(): Message[] {
    return this.#messages('input', (value) => findMessages(value, INPUT));
  }

  get system(): Message[] {
    return this.#messages('system', (value) => {
      const parts = readParts(value);
      return parts.length > 0 ? [{ role: 'system', parts }] : [];
    });
  }

  get output(): Message[] {
    const search = this.kind === 'operation' && this.span.hasLocalParent ? INNER_OUTPUT : OUTPUT;
    return this.#messages('output', (value) => afterUser(findMessages(value, search)));
  }

  /** What its output cites. A producer's own form of the messages often leaves that to the raw response. */
  get sources(): Part[] {
    const cited = (value: Value) =>
      afterUser(findMessages(value, OUTPUT)).flatMap(({ parts }) =>
        parts.filter(({ type }) => type === 'source'),
      );
    return (
      this.#rawOf('output')
        .map(cited)
        .find((parts) => parts.length > 0) ?? []
    );
  }

  /** The forms of a model call's request or response. Those of any other span are the application's own data. */
  #rawOf(field: 'input' | 'output'): Value[] {
    return this.kind === 'model' ? this.#all(field) : [];
  }

  get settings(): JsonObject | undefined {
    return this.kind === 'tool' ? undefined : settingsIn([...this.#all('settings'), ...this.#rawOf('input')]);
  }

  get tools(): JsonValue[] | undefined {
    if (this.kind === 'tool') return undefined;
    return (
      this.#first('tools', toolList, true) ??
      [...this.#all('settings'), ...this.#rawOf('input')].map(toolsIn).find(Boolean)
    );
  }

  get finishReason(): string | undefined {
    if (this.kind === 'tool') return undefined;
    return (
      this.#first('finishReason', realName) ??
      this.#rawOf('output')
        .map((response) => finishReasonIn(response))
        .find(realName)
    );
  }

  /** The run's request or answer, where the application has declared it on this span. */
  declared(what: 'request' | 'answer'): string | undefined {
    const text = this.span.get(`eventail.${what}`);
    return typeof text === 'string' ? text : undefined;
  }

  /** The user's latest text in its input. */
  get inputText(): string | null {
    if (this.#inputText === undefined)
      this.#inputText = this.kind === 'tool' ? null : (this.#first('input', findUserText, true) ?? null);
    return this.#inputText;
  }

  /** The assistant's last text in its output. */
  get outputText(): string | null {
    if (this.#outputText === undefined) this.#outputText = assistantText(this.output);
    return this.#outputText;
  }

  get request(): string | null {
    return this.declared('request') ?? this.inputText;
  }

  get answer(): string | null {
    return this.declared('answer') ?? this.outputText;
  }

  get isInternal(): boolean {
    const { span, kind } = this;
    const declared = span.get('eventail.internal');
    return (
      declared === true || declared === 'true' || this.producers.some((each) => each.isInternal?.(span, kind))
    );
  }

  get streams(): boolean {
    return this.producers.some((each) => each.streams?.(this.span));
  }

  get arguments(): Value {
    return this.kind === 'tool' ? this.#first('arguments', parsed, true) : undefined;
  }

  /** What a tool or an operation returned. */
  get result(): Value {
    if (this.kind !== 'tool' && this.kind !== 'operation') return undefined;
    return this.#first('result', (value) => parsed(plainResult(value)), true);
  }
}
