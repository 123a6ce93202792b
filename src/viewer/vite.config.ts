import { pageConfig } from '../pages/page-config.js';

export default pageConfig('viewer');
