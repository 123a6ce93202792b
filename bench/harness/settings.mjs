/** What the command line asked for, and the scenario under way. */
export const settings = { quick: false, profile: false, released: false, scenario: '' };

/** Chooses between the real size of something and its size in a quick run. */
export const size = (full, quick) => (settings.quick ? quick : full);
