/**
 * Options for each client of the `ws` package.
 *
 * With a mask of zeros, `ws` never calls its optional `bufferutil`. Next.js with webpack bundles an empty module under
 * that name, and the first frame would throw. A mask keeps a payload from looking like an HTTP request to a proxy,
 * which ours cannot: they are JSON, and have no line breaks.
 */
export const WS_OPTIONS = { generateMask: (mask: Buffer) => void mask.fill(0) };
