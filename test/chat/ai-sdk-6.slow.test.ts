import { stack } from './stack.js';
import { chatSuite } from './suite.js';

chatSuite(stack);
