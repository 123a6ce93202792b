import type { IncomingMessage } from 'node:http';
import type { Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { EventailError } from '../../core/errors.js';
import { inOrder, PERMISSIONS, type Permission, type Permissions } from '../../core/permissions.js';
import { createGrant, problemOfType, REVEALS, type Reveal } from '../../event-system/index.js';
import { type Logger, withoutMessage } from '../logger.js';
import type { Claims } from './scoped-tokens.js';

/** `authenticate` may take this long. A websocket must be acknowledged within ten seconds. */
const PATIENCE_MS = 5000;
/** How long a websocket or a stream can outlast a sign-out. */
const RECHECK_MS = 60_000;

/** Who a caller is: someone with permissions over all runs, or someone who sees what a scoped token would. */
export type Identity =
  | { can: readonly Permission[] }
  | {
      scope: { runId?: string; threadId?: string; labels?: Record<string, string> };
      reveal?: readonly Reveal[];
      revealTypes?: readonly string[];
      revealTools?: readonly string[];
      canScore?: boolean;
      canControl?: boolean;
      /** Callers with the same id and rights share the limits of one scoped token. */
      id?: string;
    };

/** Tells who sent a request that has no bearer token. Null refuses it. */
export type Authenticate = (
  request: IncomingMessage,
  about: { project: string },
) => Identity | null | undefined | Promise<Identity | null | undefined>;

// A part of a scope that is undefined or blank is most likely a mistake, and leaving it out would show more.
const text = z.string().regex(/\S/, 'must not be blank');
const hasKeys = (value: object) => Object.keys(value).length > 0;

const unscoped = z.strictObject({ can: z.array(z.enum(PERMISSIONS)) });
const scoped = z.strictObject({
  scope: z
    .strictObject({
      runId: text.exactOptional(),
      threadId: text.exactOptional(),
      labels: z.record(text, text).refine(hasKeys, 'must not be empty').exactOptional(),
    })
    .refine(hasKeys, 'must not be empty'),
  reveal: z.array(z.enum(REVEALS)).default([]),
  revealTypes: z
    .array(
      z
        .string()
        .refine((type) => !problemOfType(type), { error: ({ input }) => problemOfType(String(input)) }),
    )
    .default([]),
  revealTools: z.array(z.string()).default([]),
  canScore: z.boolean().default(false),
  canControl: z.boolean().default(false),
  id: z.string().optional(),
});

function claimsOf({ id, ...asked }: z.output<typeof scoped>): Claims {
  const grant = createGrant(asked);
  return { id: JSON.stringify([id, grant]), grant, expiresAt: Number.POSITIVE_INFINITY };
}

/** The app's own sign-in. Whatever goes wrong with it lets nobody in. */
export class SignIn {
  constructor(
    private readonly authenticate: Authenticate,
    private readonly project: string,
    private readonly logger: Logger,
  ) {}

  /**
   * @param reply Carries the answer. While it is open the sign-in is asked again, and it is cut unless the caller
   * is still the same. A client then reconnects, and gets the rights that it has by then.
   */
  async identify(request: IncomingMessage, reply: Writable): Promise<Permissions | Claims> {
    const rights = await this.#rightsOf(request);
    if (reply.destroyed) return rights;
    const timer = setInterval(async () => {
      const current = await this.#rightsOf(request).catch(() => null);
      if (!isDeepStrictEqual(current, rights)) reply.destroy();
    }, RECHECK_MS).unref();
    reply.once('close', () => clearInterval(timer));
    return rights;
  }

  async #rightsOf(request: IncomingMessage): Promise<Permissions | Claims> {
    const identity = await this.#ask(request);
    if (!identity) throw new EventailError('UNAUTHENTICATED', 'Sign in, or give a token.');
    const { data, error } = (Object.hasOwn(identity, 'can') ? unscoped : scoped).safeParse(identity);
    if (data) return 'can' in data ? inOrder(data.can) : claimsOf(data);
    const problems = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    this.logger.error({ problems }, 'authenticate must return { can }, { scope } or null');
    throw new EventailError('INTERNAL_SERVER_ERROR', 'The sign-in gave an answer that is not valid.');
  }

  /** A failure may pass, as an outage of a session store does, so clients are told to try again. */
  async #ask(request: IncomingMessage): Promise<Identity | null | undefined> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      const timeout = () => reject(Object.assign(new Error('No answer.'), { code: 'ETIMEDOUT' }));
      timer = setTimeout(timeout, PATIENCE_MS);
    });
    try {
      return await Promise.race([this.authenticate(request, { project: this.project }), late]);
    } catch (error) {
      this.logger.error({ error: withoutMessage(error) }, 'authenticate failed');
      throw new EventailError('STORE_UNAVAILABLE', 'The sign-in could not be checked. Try again.');
    } finally {
      clearTimeout(timer);
    }
  }
}
