// Whom a change of a run concerns beside the run itself. A streamed token concerns nobody else.

export const ITSELF = 0;
/** Its status or title may have changed, which its parent shows among its `childRuns`. */
export const PARENT = 1;
/** Its usage, its failures or its link to its parent may have changed, which count for every run above it. */
export const ANCESTORS = 2;
/** Its labels or its link to its parent may have changed, and the runs below it inherit those labels. */
export const DELEGATES = 4;
export const EVERYONE = PARENT | ANCESTORS | DELEGATES;
