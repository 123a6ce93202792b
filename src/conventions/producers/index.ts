import { aiSdk } from './ai-sdk.js';
import { genAi } from './gen-ai.js';
import { openInference } from './open-inference.js';
import { openTelemetry } from './open-telemetry.js';
import type { Producer } from './producer.js';

/** Frameworks come before the conventions that they use, so that they can correct them. */
export const PRODUCERS: Producer[] = [aiSdk, genAi, openInference, openTelemetry];
