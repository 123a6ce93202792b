import { aiSdk } from './ai-sdk.js';
import { genAi } from './gen-ai.js';
import { googleAdk } from './google-adk.js';
import { langChain } from './langchain.js';
import { langfuse } from './langfuse.js';
import { langSmith } from './langsmith.js';
import { logfire } from './logfire.js';
import { mastra } from './mastra.js';
import { mlflow } from './mlflow.js';
import { openInference } from './open-inference.js';
import { openLlmetry } from './open-llmetry.js';
import { openTelemetry } from './open-telemetry.js';
import { openAiAgents } from './openai-agents.js';
import type { Producer } from './producer.js';
import { pydanticAi } from './pydantic-ai.js';
import { strands } from './strands.js';

/** In the order in which they are asked. A framework comes before the conventions that it uses, so that it can correct them. */
export const PRODUCERS: Producer[] = [
  aiSdk,
  googleAdk,
  langChain,
  mastra,
  openAiAgents,
  pydanticAi,
  strands,
  langfuse,
  langSmith,
  logfire,
  mlflow,
  openLlmetry,
  genAi,
  openInference,
  openTelemetry,
];
