export { maskMessage as errorPattern } from './error-mask.js';
export { factsOf, namesTool, titleOf } from './event-facts.js';
export * from './facts.js';
