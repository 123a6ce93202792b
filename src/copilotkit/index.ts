export { EventailAgentRunner, type RunnerOptions } from './runner.js';
