import { createOpenAI } from 'ai-6-openai';
import * as stack from './stacks/ai-sdk-6.mjs';
import { adapterSuite, keepsSecrets } from './support/adapter-suite.js';
import { aiSdkSuite } from './support/ai-sdk-suite.js';

aiSdkSuite(stack, () => stack.ai, createOpenAI, 'ai-sdk-6');
keepsSecrets(stack);
await adapterSuite('ai-sdk-6', { recording: 'ai7' });
