import { READING_VERSION } from '../../conventions/index.js';
import { SHEETS, type SheetName, Volume, type VolumeContent } from '../../event-system/index.js';
import { type BackEnd, type Blob, idsOf } from '../../log/log.js';
import { BadBlob, fromBlob, fromPlainBlob, newId, toBlob, toPlainBlob, toWords } from './blob.js';

// A volume is seven blobs: its spine, and its sheets and keys, whose ids follow from the spine's. So even one that cannot be
// read can be removed. Volumes are derived: one of another version is not converted, but dropped and built again.

/** Raise it with any change to what a spine or a sheet holds, or to how spans and runs are worked out. */
export const LAYOUT_VERSION = 3;
const VERSIONS = toWords([LAYOUT_VERSION, READING_VERSION]);

const PARTS = [...SHEETS, 'keys'] as const;

const partId = (volume: number, name: (typeof PARTS)[number]) =>
  volume - idsOf('spine')[0] + PARTS.indexOf(name);

export const blobsOfVolume = (id: number) => [id, ...PARTS.map((name) => partId(id, name))];

const orNull = (error: unknown) => (error instanceof BadBlob ? null : Promise.reject(error));

export async function encodeVolume(content: VolumeContent): Promise<{ volume: Volume; blobs: Blob[] }> {
  const id = newId('spine');
  const blobs = await Promise.all([
    toBlob(Buffer.concat([VERSIONS, content.spine]), id),
    ...SHEETS.map((name) => toBlob(content[name], partId(id, name))),
    toPlainBlob(content.keys, partId(id, 'keys')),
  ]);
  return { volume: new Volume(id, content), blobs };
}

/** Null for one that is gone, damaged or of another version. */
export async function readVolume(backEnd: BackEnd, id: number): Promise<Volume | null> {
  const keysId = partId(id, 'keys');
  const blobs = await backEnd.readBlobs([id, keysId]);
  const [content, keys] = await Promise.all([
    fromBlob(id, blobs[0]).catch(orNull),
    fromPlainBlob(keysId, blobs[1]).catch(orNull),
  ]);
  if (!keys || !content?.subarray(0, VERSIONS.length).equals(VERSIONS)) return null;
  return new Volume(id, { spine: content.subarray(VERSIONS.length), keys });
}

/** Null if it is gone or damaged. */
export async function readSheet(backEnd: BackEnd, volume: number, name: SheetName): Promise<Buffer | null> {
  const id = partId(volume, name);
  return fromBlob(id, (await backEnd.readBlobs([id]))[0]).catch(orNull);
}
