import { aiSdk } from './ai-sdk.js';
import { claudeCode } from './claude-code.js';
import { crewAi } from './crewai.js';
import { genAi } from './gen-ai.js';
import { genkit } from './genkit.js';
import { googleAdk } from './google-adk.js';
import { haystack } from './haystack.js';
import { laminar } from './laminar.js';
import { langChain } from './langchain.js';
import { langfuse } from './langfuse.js';
import { langSmith } from './langsmith.js';
import { liteLlm } from './litellm.js';
import { liveKit } from './livekit.js';
import { logfire } from './logfire.js';
import { mastra } from './mastra.js';
import { mlflow } from './mlflow.js';
import { openInference } from './open-inference.js';
import { openLit } from './open-lit.js';
import { openLlmetry } from './open-llmetry.js';
import { openRouter } from './open-router.js';
import { openTelemetry } from './open-telemetry.js';
import { openAiAgents } from './openai-agents.js';
import type { Producer } from './producer.js';
import { pydanticAi } from './pydantic-ai.js';
import { semanticKernel } from './semantic-kernel.js';
import { springAi } from './spring-ai.js';
import { strands } from './strands.js';

/** In the order in which they are asked. A framework comes before the conventions that it uses, so that it can correct them. */
export const PRODUCERS: Producer[] = [
  aiSdk,
  claudeCode,
  crewAi,
  genkit,
  googleAdk,
  haystack,
  langChain,
  liteLlm,
  liveKit,
  mastra,
  openAiAgents,
  openRouter,
  pydanticAi,
  semanticKernel,
  springAi,
  strands,
  laminar,
  langfuse,
  langSmith,
  logfire,
  mlflow,
  openLit,
  openLlmetry,
  genAi,
  openInference,
  openTelemetry,
];
