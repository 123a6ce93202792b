import { type BackEnd, type Blob, idsOf } from '../../log/log.js';
import { BadBlob, fromBlob, newId, orBadBlob, toBlob } from './blob.js';
import type { SealedBlock } from './block.js';
import { Damage } from './damage.js';

// A manifest is the only way to its blocks, so it is stored twice. The ids of the copies are far apart, and so are their pages.

/**
 * A segment holds all the entries of one stretch of the log, and its manifest lists the blocks that they are in.
 * A `draft` is being written, and nobody reads it. A `dead` one has been replaced or given up, and is being removed.
 */
export interface Manifest {
  state: 'draft' | 'live' | 'dead';
  first: number;
  last: number;
  blocks: readonly SealedBlock[];
}

/** A manifest never changes: it is replaced by one with another id. */
export interface Segment extends Manifest {
  id: number;
}

const [LEAST_ID, END_ID] = idsOf('manifest');
const HALF = (END_ID - LEAST_ID) / 2;

export const copiesOf = (id: number) => [id, id + HALF];

export async function encodeManifest({ state, first, last, blocks }: Manifest) {
  const segment: Segment = { state, first, last, blocks, id: newId('manifest') };
  // The store's format calls blocks `records`.
  const content = Buffer.from(JSON.stringify({ state, first, last, records: blocks }));
  const blobs: Blob[] = await Promise.all(copiesOf(segment.id).map((id) => toBlob(content, id)));
  return { segment, blobs };
}

export async function listManifests(backEnd: BackEnd): Promise<number[]> {
  return [...new Set((await backEnd.listBlobs('manifest')).map((id) => LEAST_ID + (id % HALF)))];
}

/** Null if it is gone. One copy is enough, and `isWhole` says whether both are sound. */
export async function readManifest(backEnd: BackEnd, id: number) {
  const copies = copiesOf(id);
  const blobs = await backEnd.readBlobs(copies);
  if (blobs.every((blob) => blob === null)) return null;
  const contents = await Promise.all(copies.map((copy, at) => fromBlob(copy, blobs[at]).catch(orBadBlob)));
  const sound = contents.filter((content) => !(content instanceof BadBlob));
  if (!sound[0]) throw new Damage(`The manifest ${id}`);
  const { records, ...stretch } = JSON.parse(sound[0].toString());
  const segment: Segment = { ...stretch, blocks: records, id };
  return { segment, isWhole: sound.length === copies.length };
}
