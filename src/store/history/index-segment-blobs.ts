import { READING_VERSION } from '../../conventions/index.js';
import {
  COLUMN_SETS,
  type ColumnSetName,
  IndexSegment,
  type IndexSegmentContent,
} from '../../event-system/index.js';
import { type BackEnd, type Blob, idsOf } from '../../log/log.js';
import { BadBlob, fromBlob, fromPlainBlob, newId, toBlob, toPlainBlob, toWords } from './blob.js';

// An index segment has a blob for its metadata, for each column set and for its keys. Their ids follow from the first, so even a segment
// that cannot be read can be removed. Segments are derived: one of another version is not converted, but dropped and built again.

/** Raise it with any change to what a segment's metadata or columns hold, or to how spans and runs are worked out. */
export const LAYOUT_VERSION = 5;
const VERSIONS = toWords([LAYOUT_VERSION, READING_VERSION]);
/** After them comes the id of the user's conventions that its traces were read by, or 0, and a word of padding. */
const conventionsWords = (conventions: number) => toWords([conventions, 0]);
const METADATA_AT = VERSIONS.length + conventionsWords(0).length;

const PARTS = [...COLUMN_SETS, 'keys'] as const;

/** Hashes hardly shrink. */
const isPlain = (name: (typeof PARTS)[number]) => name === 'keys' || name === 'filter';

const partId = (segment: number, name: (typeof PARTS)[number]) =>
  segment - idsOf('indexSegment')[0] + PARTS.indexOf(name);

export const blobsOfIndexSegment = (id: number) => [id, ...PARTS.map((name) => partId(id, name))];

const orNull = (error: unknown) => (error instanceof BadBlob ? null : Promise.reject(error));

export async function encodeIndexSegment(
  content: IndexSegmentContent,
  conventions = 0,
): Promise<{ segment: IndexSegment; blobs: Blob[] }> {
  const id = newId('indexSegment');
  const blobs = await Promise.all([
    toBlob(Buffer.concat([VERSIONS, conventionsWords(conventions), content.metadata]), id),
    ...PARTS.map((name) => (isPlain(name) ? toPlainBlob : toBlob)(content[name], partId(id, name))),
  ]);
  return { segment: new IndexSegment(id, content), blobs };
}

/** Null for one that is gone, damaged or of another version, or, if `conventions` is given, that was read by others. */
export async function readIndexSegment(
  backEnd: BackEnd,
  id: number,
  conventions?: number,
): Promise<IndexSegment | null> {
  const keysId = partId(id, 'keys');
  const blobs = await backEnd.readBlobs([id, keysId]);
  const [content, keys] = await Promise.all([
    fromBlob(id, blobs[0]).catch(orNull),
    fromPlainBlob(keysId, blobs[1]).catch(orNull),
  ]);
  const expected =
    conventions === undefined ? VERSIONS : Buffer.concat([VERSIONS, conventionsWords(conventions)]);
  if (!keys || !content?.subarray(0, expected.length).equals(expected)) return null;
  return new IndexSegment(id, { metadata: content.subarray(METADATA_AT), keys });
}

/** Null if it is gone or damaged. */
export async function readColumns(
  backEnd: BackEnd,
  segment: number,
  name: ColumnSetName,
): Promise<Buffer | null> {
  const id = partId(segment, name);
  const [blob] = await backEnd.readBlobs([id]);
  return (isPlain(name) ? fromPlainBlob : fromBlob)(id, blob).catch(orNull);
}
