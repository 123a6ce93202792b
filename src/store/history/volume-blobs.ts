import { READING_VERSION } from '../../conventions/index.js';
import { SHEETS, type SheetName, Volume, type VolumeContent } from '../../event-system/index.js';
import { type BackEnd, type Blob, idsOf } from '../../log/log.js';
import { BadBlob, fromBlob, newId, toBlob, toWords } from './blob.js';

// A volume is six blobs: its spine, and its sheets, whose ids follow from the spine's. So even one that cannot be
// read can be removed. Volumes are derived: one of another version is not converted, but dropped and built again.

/** Raise it with any change to what a spine or a sheet holds, or to how spans and runs are worked out. */
export const LAYOUT_VERSION = 1;
const VERSIONS = toWords([LAYOUT_VERSION, READING_VERSION]);

const sheetId = (volume: number, name: SheetName) => volume - idsOf('spine')[0] + SHEETS.indexOf(name);

export const blobsOfVolume = (id: number) => [id, ...SHEETS.map((name) => sheetId(id, name))];

async function inflate(id: number, bytes: Buffer | null | undefined): Promise<Buffer | null> {
  return fromBlob(id, bytes).catch((error) => (error instanceof BadBlob ? null : Promise.reject(error)));
}

export async function encodeVolume(content: VolumeContent): Promise<{ volume: Volume; blobs: Blob[] }> {
  const id = newId('spine');
  const blobs = await Promise.all([
    toBlob(Buffer.concat([VERSIONS, content.spine]), id),
    ...SHEETS.map((name) => toBlob(content[name], sheetId(id, name))),
  ]);
  return { volume: new Volume(id, content.spine), blobs };
}

/** Null for one that is gone, damaged or of another version. */
export async function readVolumes(backEnd: BackEnd, ids: readonly number[]): Promise<(Volume | null)[]> {
  const blobs = await backEnd.readBlobs(ids);
  return Promise.all(
    ids.map(async (id, at) => {
      const content = await inflate(id, blobs[at]);
      const isUsable = content?.subarray(0, VERSIONS.length).equals(VERSIONS);
      return content && isUsable ? new Volume(id, content.subarray(VERSIONS.length)) : null;
    }),
  );
}

/** Null if it is gone or damaged. */
export async function readSheet(backEnd: BackEnd, volume: number, name: SheetName): Promise<Buffer | null> {
  const id = sheetId(volume, name);
  return inflate(id, (await backEnd.readBlobs([id]))[0]);
}
